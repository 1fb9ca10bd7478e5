use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};

/// Removes an entry, and gives back the room that a table has kept for many that are gone.
pub fn remove_and_shrink<K: Eq + Hash, V, S: BuildHasher>(
    map: &mut HashMap<K, V, S>,
    key: &K,
) -> Option<V> {
    let removed = map.remove(key);
    if map.capacity() > 64 + 8 * map.len() {
        map.shrink_to(2 * map.len());
    }
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emptied_table_is_small_again() {
        let mut map: HashMap<_, _> = (0..10_000).map(|key| (key, key)).collect();
        (0..10_000).for_each(|key| assert_eq!(remove_and_shrink(&mut map, &key), Some(key)));
        assert!(map.capacity() <= 64, "{}", map.capacity());
    }
}
