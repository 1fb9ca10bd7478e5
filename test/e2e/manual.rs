//! The manual's links lead somewhere, and Kubernetes accepts its examples.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lab::{Cluster, Release, chart_dir, parse_manifests, render_chart, repository_root};
use pulldown_cmark::{BrokenLink, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::world::text_of;

#[derive(Default)]
struct Page {
    anchors: BTreeSet<String>,
    links: Vec<String>,
    /// Its YAML blocks, and the YAML that its commands give to kubectl.
    examples: Vec<String>,
}

/// A heading's anchor, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let mut text = heading.to_lowercase().replace(' ', "-");
    text.retain(|c| c.is_alphanumeric() || "-_".contains(c));
    text
}

fn parse(markdown: &str) -> Page {
    let (mut page, mut text, mut language) = (Page::default(), String::new(), String::new());
    // A reference that is not defined becomes a link that leads nowhere.
    let undefined = |link: BrokenLink| {
        let is_explicit = link.link_type != pulldown_cmark::LinkType::Shortcut;
        is_explicit.then(|| (format!("[{}]", link.reference).into(), "".into()))
    };
    for event in
        Parser::new_with_broken_link_callback(markdown, Options::ENABLE_TABLES, Some(undefined))
    {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.into_string());
            }
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                (text, language) = (String::new(), name.into_string());
            }
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => drop(page.anchors.insert(anchor(&text))),
            Event::End(TagEnd::CodeBlock) if ["yaml", "yml"].contains(&&*language) => {
                page.examples.push(text.clone());
            }
            Event::End(TagEnd::CodeBlock) => {
                let documents = text.split("<<'YAML'\n").skip(1);
                let documents = documents.map(|rest| rest.split_once("\nYAML\n").unwrap().0);
                page.examples.extend(documents.map(str::to_owned));
            }
            _ => {}
        }
    }
    page
}

fn pages() -> BTreeMap<PathBuf, Page> {
    let root = repository_root().canonicalize().unwrap();
    let docs = walkdir::WalkDir::new(root.join("docs")).into_iter();
    let paths = docs.map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let read = |path: PathBuf| {
        let page = parse(&std::fs::read_to_string(&path).unwrap());
        (path, page)
    };
    paths.chain([root.join("README.md")]).map(read).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_index_lists_every_page() {
    let (pages, mut broken) = (pages(), Vec::new());
    let index = repository_root()
        .join("docs/README.md")
        .canonicalize()
        .unwrap();
    let mut unlisted: BTreeSet<_> = pages
        .keys()
        .filter(|it| !it.ends_with("README.md"))
        .collect();
    for (path, page) in &pages {
        // No test may reach another host.
        for link in page.links.iter().filter(|it| !it.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => Ok(path.clone()),
                _ => path.parent().unwrap().join(file).canonicalize(),
            };
            let has_anchor = |target: &Path| {
                pages
                    .get(target)
                    .is_some_and(|it| it.anchors.contains(anchor))
            };
            match target {
                Ok(target) if anchor.is_empty() || has_anchor(&target) => {
                    unlisted.retain(|it| *path != index || **it != target);
                }
                _ => broken.push(format!("{}: {link}", path.display())),
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(unlisted.is_empty(), "docs/README.md lacks {unlisted:#?}");
}

/// The objects that an example stands for. Its first line says if it is a file for Helm or kustomize.
async fn objects_of(example: &str) -> Vec<Value> {
    let documents = parse_manifests(example);
    let folder = tempfile::tempdir().unwrap();
    let link = |from: &Path, to| std::os::unix::fs::symlink(from, folder.path().join(to)).unwrap();
    let no_crds = json!({"install": false, "installShared": false});
    let release = Release::new("manual", "default");
    match example.lines().next().unwrap() {
        "# values.yaml" => {
            let mut values = documents[0].clone();
            values["crds"] = no_crds;
            render_chart(&release, &values).await
        }
        "# Chart.yaml" => {
            let parent = format!("apiVersion: v2\nname: parent\nversion: 1.0.0\n{example}");
            std::fs::write(folder.path().join("Chart.yaml"), parent).unwrap();
            std::fs::create_dir(folder.path().join("charts")).unwrap();
            link(&chart_dir(), "charts/ack-batch");
            let chart = folder.path().to_owned();
            render_chart(
                &Release { chart, ..release },
                &json!({"ack-batch": {"crds": no_crds}}),
            )
            .await
        }
        // The chart's tests install it, in a cluster that has no other release.
        "# my-cluster/kustomization.yaml" => Vec::new(),
        _ => documents,
    }
}

#[tokio::test]
async fn the_api_server_accepts_every_example() {
    let cluster = Cluster::start().await;
    let values = json!({"crossplane": {"enabled": true}});
    cluster
        .install_chart("ack-batch", "ack-system", values)
        .await;
    let mut namespaces = BTreeSet::from(["", "default", "ack-system"].map(str::to_owned));
    let (mut accepted, mut refused) = (0, Vec::new());
    for (path, page) in pages() {
        for example in page.examples {
            let objects = objects_of(&example).await;
            if objects.is_empty() {
                continue;
            }
            for namespace in objects
                .iter()
                .map(|it| text_of(&it["metadata"]["namespace"]))
            {
                if namespaces.insert(namespace.to_owned()) {
                    cluster.namespace_named(namespace).await;
                }
            }
            let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
            let args = ["apply", "--dry-run=server", "--validate=strict", "-f-"];
            let output = cluster.kubectl_with_stdin(&args, &list).await;
            if output.status.success() {
                accepted += 1;
            } else {
                refused.push(format!("{}: {}", path.display(), output.stderr));
            }
        }
    }
    assert!(refused.is_empty(), "{refused:#?}");
    assert!(accepted > 20, "only {accepted} examples were found");
}
