//! Reads the manifests, and the same as they were.

mod base;
mod documents;
mod errors;
mod files;
mod git;
mod job;
mod kustomize;
mod manifest;
mod metadata;
mod node;
mod policy;
mod yaml;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ack_batch_api::InvalidSpec;
use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::list;
use ack_batch_export::layout::is_kustomization;
use anyhow::{Context, anyhow};

use self::documents::Documents;
pub use self::documents::Skipped;
pub use self::errors::Errors;
use self::files::{Source, Text};
pub use self::job::read_job;
use self::kustomize::Listing;
pub(crate) use self::manifest::AllowFrom;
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
    pub warnings: Warnings,
}

#[derive(Default)]
pub struct Warnings {
    pub plain: Vec<String>,
    /// Why what is applied may do more than the plan says.
    pub doubts: Vec<String>,
}

impl Warnings {
    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.doubts.iter().chain(&self.plain)
    }
}

impl Input {
    pub fn read(
        paths: &[PathBuf],
        base: Option<Base>,
        namespaces: &Namespaces,
    ) -> Result<Self, Errors> {
        let (mut errors, mut warnings) = (Errors::default(), Warnings::default());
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
                    &mut warnings.doubts,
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
        let mut new = documents(&sources, namespaces, &mut errors, &mut warnings);
        let mut of_base = Warnings::default();
        let old = old_sources.map(|it| documents(&it, namespaces, &mut errors, &mut of_base));
        let is_said = |old: &String| warnings.doubts.iter().any(|it| old.ends_with(it));
        of_base.doubts.retain(|it| !is_said(it));
        warnings.doubts.append(&mut of_base.doubts);
        if errors.is_empty() && new.is_empty() && old.as_ref().is_none_or(Documents::is_empty) {
            errors.add(
                "the input holds no objects; a folder is searched for .yaml, .yml and .json files",
            );
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        // A path of the base may be the wrong one, or the output of a command that failed.
        let is_bare = old.as_ref().is_some_and(|it| it.objects.is_empty());
        if is_bare && matches!(base, Some(Base::Paths(_))) && !new.objects.is_empty() {
            let doubt = "The base has no Batch objects, so all of these count as new.";
            warnings.doubts.push(doubt.to_owned());
        }
        new.grant_permissions();
        let base = old.map(|old| base::pair(old, &mut new, &mut warnings));
        Ok(Self {
            objects: new.objects,
            base,
            others: new.others,
            skipped: new.skipped,
            warnings,
        })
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
    warnings: &mut Warnings,
) -> Documents {
    let texts = files::read(sources, errors);
    let mut documents = Documents::read(&texts, namespaces, errors);
    if !errors.is_empty() {
        return documents;
    }
    // Planning its file would find no object, and so no change.
    let is_named = |it: &&Text| it.in_folder.is_none() && is_kustomization(Path::new(&it.file));
    for Text { file, .. } in texts.iter().filter(is_named) {
        let problem =
            format!("{file} is a kustomization, and plan does not follow it. Give its folder.");
        if documents.objects.is_empty() {
            errors.add(problem);
        } else {
            warnings.doubts.push(problem);
        }
    }
    let listings = kustomize::listings(&texts, &documents.objects, warnings);
    let listing = |file: &str| listings.get(file).copied().unwrap_or_default();
    documents
        .namespaces
        .retain(|_, it| listing(&it.file).of_object(it.is_local) != Listing::LeftOut);
    documents
        .policies
        .retain(|it| listing(&it.file).of_object(it.is_local) != Listing::LeftOut);
    let allow_from = documents.namespaces.iter();
    let allow_from = allow_from.map(|(name, it)| (name.clone(), it.allow_from.clone()));
    let allow_from = AllowFrom::new(allow_from.collect());
    for object in &mut documents.objects {
        let namespace = documents.namespaces.get(&object.namespace);
        object.default_policy = namespace.and_then(|it| it.deletion_policy);
        object.listing = listing(&object.file).of_object(object.is_local);
        object.allow_from = allow_from.clone();
    }
    let invalid = documents
        .namespaces
        .iter()
        .filter(|(_, it)| it.is_policy_invalid);
    let invalid: BTreeSet<_> = invalid.map(|(name, _)| name).collect();
    if !invalid.is_empty() {
        warnings.doubts.push(format!(
            "The deletion-policy of the Namespace {} is neither retain nor delete, which holds up its objects' deletion.",
            list(invalid)
        ));
    }
    let files = documents.objects.iter().map(|it| &*it.file);
    let files = files.chain(documents.skipped.iter().map(|it| &*it.file));
    let files: BTreeSet<_> = files.filter(|it| listing(it) == Listing::LeftOut).collect();
    if !files.is_empty() {
        warnings.plain.push(format!(
            "The kustomization does not list {}. Kustomize leaves that out.",
            list(files)
        ));
    }
    let local = documents.objects.iter();
    let local = list(local.filter(|it| it.is_local && listing(&it.file) == Listing::Listed));
    if !local.is_empty() {
        warnings.plain.push(format!(
            "Kustomize leaves out {local}, which is marked as local-config."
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
