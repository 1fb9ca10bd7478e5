//! Reads the manifests, and the same as they were.

mod documents;
mod errors;
mod files;
mod git;
mod kustomize;
mod manifest;
mod metadata;
mod node;
mod yaml;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use ack_batch_api::InvalidSpec;
use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::list;
use anyhow::{Context, anyhow};

use self::documents::Documents;
pub use self::documents::Skipped;
pub use self::errors::Errors;
use self::files::{Source, Text};
pub use self::manifest::Manifest;

/// Where the objects go that name no namespace.
pub struct Namespaces {
    pub default: String,
    /// For the native Jobs behind Crossplane's.
    pub crossplane: String,
}

/// Where the manifests are as they were.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Paths(&'a [PathBuf]),
    /// The input's own paths, in this commit.
    Git(&'a str),
}

#[derive(Default)]
pub struct Input {
    pub objects: Vec<Manifest>,
    pub base: Option<Vec<Manifest>>,
    /// How many objects were of other kinds.
    pub others: usize,
    pub skipped: Vec<Skipped>,
    /// Why the input may not be what is applied.
    pub warnings: Vec<String>,
}

impl Input {
    pub fn read(
        paths: &[PathBuf],
        base: Option<Base>,
        namespaces: &Namespaces,
    ) -> Result<Self, Errors> {
        let (mut errors, mut warnings) = (Errors::default(), Vec::new());
        let mut sources: Vec<_> = paths.iter().map(|path| Source::at(path)).collect();
        let scratch;
        let old_sources = match base {
            Some(Base::Paths(paths)) => Some(paths.iter().map(|path| Source::at(path)).collect()),
            Some(Base::Git(reference)) => {
                scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
                Some(git::check_out(
                    reference,
                    &mut sources,
                    scratch.path(),
                    &mut warnings,
                )?)
            }
            None => None,
        };
        if old_sources
            .iter()
            .chain([&sources])
            .filter(|all| all.iter().any(Source::is_stdin))
            .count()
            > 1
        {
            return Err(anyhow!("standard input cannot be both the input and its base").into());
        }
        let new = documents(&sources, namespaces, &mut errors, &mut warnings);
        let old = old_sources.map(|it| documents(&it, namespaces, &mut errors, &mut Vec::new()));
        if errors.is_empty() && new.is_empty() && old.as_ref().is_none_or(Documents::is_empty) {
            errors.add(
                "the input holds no objects; a folder is searched for .yaml, .yml and .json files",
            );
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let mut input = Self {
            objects: new.objects,
            base: None,
            others: new.others,
            skipped: new.skipped,
            warnings,
        };
        if let Some(old) = old {
            input.take_base(old);
        }
        Ok(input)
    }

    fn take_base(&mut self, mut old: Documents) {
        if old.objects.is_empty() && !self.objects.is_empty() {
            self.warnings
                .push("The base has no Batch objects, so all of these count as new.".to_owned());
        }
        // To kustomize, listing a file adds its objects, and unlisting it removes them.
        let unlisted = |all: &[Manifest]| -> HashMap<_, _> {
            all.iter()
                .map(|it| (it.to_string(), it.is_unlisted))
                .collect()
        };
        let (before, now) = (unlisted(&old.objects), unlisted(&self.objects));
        for (objects, other) in [(&mut old.objects, now), (&mut self.objects, before)] {
            objects.retain(|it| !(it.is_unlisted && other.get(&it.to_string()) == Some(&false)));
        }
        let kept: HashSet<_> = self.skipped.iter().map(Skipped::to_string).collect();
        let removed = old
            .skipped
            .into_iter()
            .filter(|it| !kept.contains(&it.to_string()));
        self.skipped.extend(removed.map(|it| Skipped {
            is_removed: true,
            ..it
        }));
        self.base = Some(old.objects);
    }

    /// A region that an object names, if each of them names one, as in an export.
    pub fn region(&self) -> Option<String> {
        let region = |it: &Manifest| Settings::parse(&it.annotations).ok()?.region;
        self.all()
            .map(region)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .next()
    }

    /// The objects of the input and of its base.
    pub fn all(&self) -> impl Iterator<Item = &Manifest> {
        self.objects.iter().chain(self.base.iter().flatten())
    }
}

fn documents(
    sources: &[Source],
    namespaces: &Namespaces,
    errors: &mut Errors,
    warnings: &mut Vec<String>,
) -> Documents {
    let texts = files::read(sources, errors);
    let mut documents = Documents::read(&texts, namespaces, errors);
    if !errors.is_empty() {
        return documents;
    }
    let unlisted = kustomize::unlisted(&texts, &documents.objects, warnings);
    for object in &mut documents.objects {
        object.is_unlisted = unlisted.contains(&*object.file);
    }
    let files = documents.objects.iter().map(|it| &*it.file);
    let files = files.chain(documents.skipped.iter().map(|it| &*it.file));
    let files: BTreeSet<_> = files.filter(|it| unlisted.contains(it)).collect();
    if !files.is_empty() {
        warnings.push(format!(
            "The kustomization does not list {}. Kustomize leaves that out.",
            list(files)
        ));
    }
    documents
}

/// The one object of a document, unless anything is wrong with it.
pub(crate) fn only_object(content: String) -> Option<Manifest> {
    let namespaces = Namespaces {
        default: "default".to_owned(),
        crossplane: String::new(),
    };
    let (text, mut errors) = (
        Text {
            content,
            ..Text::default()
        },
        Errors::default(),
    );
    let object = Documents::read(&[text], &namespaces, &mut errors)
        .objects
        .pop();
    object.filter(|_| errors.is_empty())
}

fn invalid(path: impl Into<String>, problem: impl Into<String>) -> InvalidSpec {
    InvalidSpec {
        path: path.into(),
        problem: problem.into(),
    }
}
