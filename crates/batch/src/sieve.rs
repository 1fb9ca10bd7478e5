//! Keeps the memory that a job definition takes apart from the length of its history.

use std::sync::Arc;

use crate::{Observed, tags};

type Sift = dyn Fn(&mut Vec<Observed>) + Send + Sync;

/// Drops the revisions that a reader has no use for. It is applied after each page, to what has been
/// kept so far and that page, oldest first.
#[derive(Clone)]
pub struct Sieve(Arc<Sift>);

impl Sieve {
    pub fn new(sift: impl Fn(&mut Vec<Observed>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sift))
    }

    /// Keeps the highest revision, the highest with an owner tag, and `revision`.
    pub fn newest(revision: Option<i32>) -> Self {
        Self::new(move |found| {
            let highest = found.last().and_then(|it| it.revision);
            let tagged = tags::tagged(found);
            let kept = [highest, tagged.and_then(|it| it.revision), revision];
            found.retain(|it| kept.contains(&it.revision));
        })
    }

    /// Adds a page of what AWS has under one key. A page may come twice.
    pub fn add(&self, kept: &mut Vec<Observed>, page: &[Observed]) {
        kept.extend_from_slice(page);
        kept.sort_by_key(|it| it.revision);
        kept.dedup_by(|a, b| a.arn == b.arn);
        if kept.len() > 1 {
            (self.0)(kept);
            kept.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_are_kept_in_whatever_order_pages_come() {
        let revision = |number: i32| Observed {
            arn: number.to_string(),
            revision: Some(number),
            tags: (number % 40 == 0)
                .then(|| (tags::OWNER.to_owned(), String::new()))
                .into_iter()
                .collect(),
            ..Observed::default()
        };
        let mut all: Vec<_> = (1..=100).chain(90..=100).map(revision).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut all);
        let (sieve, mut kept) = (Sieve::newest(Some(7)), Vec::new());
        all.chunks(9).for_each(|page| sieve.add(&mut kept, page));
        assert_eq!(kept, [7, 80, 100].map(revision));
    }
}
