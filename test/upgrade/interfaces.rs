//! Nothing that the release offered is gone. Each interface is read into a set of names, and the
//! new set must hold the old.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use lab::{Release, parse_manifests, render_chart};
use serde_json::{Value, json};

use crate::world::{BINARY, items, text_of};
use crate::{old_release, released};

type Names = BTreeSet<String>;

fn gone<'a>(old: &'a Names, new: &'a Names) -> Vec<&'a str> {
    old.difference(new).map(String::as_str).collect()
}

#[track_caller]
pub fn assert_kept(old: &Names, new: &Names) {
    assert!(!old.is_empty(), "nothing was read from the release");
    let gone = gone(old, new);
    assert!(gone.is_empty(), "released, and now gone: {gone:#?}");
}

/// The commands and flags from `command` down, by the text that `help` gives for each command.
fn flags(command: &[&str], help: &impl Fn(&[&str]) -> String) -> Names {
    let mut names = Names::new();
    let mut in_commands = false;
    for line in help(command).lines() {
        let indent = line.len() - line.trim_start().len();
        let mut words = line.split_whitespace();
        if indent == 0 {
            in_commands = line == "Commands:";
        } else if in_commands && indent == 2 {
            let name = words.next().filter(|name| *name != "help");
            if let Some(command) = name.map(|name| [command, &[name]].concat()) {
                names.insert(command.join(" "));
                names.extend(flags(&command, help));
            }
        } else if indent <= 6 {
            // What is indented further is a description, which may mention a flag.
            for flag in words.take_while(|word| word.starts_with('-')) {
                let flag = flag.split([',', '[', '=', '.']).next().unwrap();
                names.insert([command, &[flag]].concat().join(" "));
            }
        }
    }
    names
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Every path in a values file.
fn paths(path: &str, values: &Value) -> Names {
    let mut names = Names::new();
    for (key, value) in members(values) {
        let path = format!("{path}.{key}");
        names.extend(paths(&path, value));
        names.insert(path);
    }
    names
}

/// Every path in a schema, with each type that it takes.
fn fields(path: &str, schema: &Value) -> Names {
    if !schema.is_object() {
        return Names::new();
    }
    let mut names = Names::from([path.to_owned()]);
    let types = items(&schema["type"]).iter().chain([&schema["type"]]);
    let types = types.filter_map(Value::as_str);
    names.extend(types.map(|name| format!("{path}: {name}")));
    for (key, property) in members(&schema["properties"]) {
        names.extend(fields(&format!("{path}.{key}"), property));
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        names.extend(fields(&format!("{path}{step}"), &schema[key]));
    }
    names
}

/// The short names, categories, printer columns and fields of the CRDs among `objects`.
fn crds(objects: &[Value]) -> Names {
    let mut names = Names::new();
    let is_crd = |object: &&Value| object["kind"] == "CustomResourceDefinition";
    for crd in objects.iter().filter(is_crd) {
        let (name, spec) = (text_of(&crd["metadata"]["name"]), &crd["spec"]);
        for list in ["shortNames", "categories"] {
            let aliases = items(&spec["names"][list]).iter().map(text_of);
            names.extend(aliases.map(|alias| format!("{name} {list} {alias}")));
        }
        let versions = items(&spec["versions"]).iter();
        for version in versions.filter(|version| version["served"] == true) {
            let name = format!("{name}/{} ", text_of(&version["name"]));
            for column in items(&version["additionalPrinterColumns"]) {
                names.insert(format!("{name}column {}", text_of(&column["name"])));
            }
            names.extend(fields(&name, &version["schema"]["openAPIV3Schema"]));
        }
    }
    names
}

/// The name and the label keys of every series in the text of `/metrics`.
pub fn metrics(text: &str) -> Names {
    let mut names = Names::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let (name, rest) = line.split_once(['{', ' ']).unwrap();
        names.insert(name.to_owned());
        let keys = rest.split("\",").filter_map(|label| label.split_once('='));
        names.extend(keys.map(|(key, _)| format!("{name}{{{key}}}")));
    }
    names
}

#[test]
fn no_command_or_flag_is_gone() {
    let of = |binary: &Path| {
        flags(&[], &|command| {
            let mut help = Command::new(binary);
            let output = help.args(command).arg("--help").env_clear().output();
            String::from_utf8(output.unwrap().stdout).unwrap()
        })
    };
    let old = of(&released("ack-batch"));
    assert!(old.contains("controller --aws-region"), "{old:#?}");
    assert_kept(&old, &of(Path::new(BINARY)));
}

#[tokio::test]
async fn no_chart_value_is_gone() {
    let read = |release: &Release, file| {
        let text = std::fs::read_to_string(release.chart.join(file)).unwrap();
        parse_manifests(&text).remove(0)
    };
    let releases = [old_release(), Release::default()];
    let [old, new] = releases.each_ref().map(|it| read(it, "values.schema.json"));
    assert_kept(&fields("", &old), &fields("", &new));
    let [old, new] = releases.each_ref().map(|it| read(it, "values.yaml"));
    assert_kept(&paths("", &old), &paths("", &new));

    let objects = render_chart(&Release::default(), &old).await;
    assert!(objects.iter().any(|object| object["kind"] == "Deployment"));
}

#[tokio::test]
async fn no_part_of_a_crd_is_gone() {
    let values = json!({"crossplane": {"enabled": true}});
    let old = render_chart(&old_release(), &values).await;
    let new = render_chart(&Release::default(), &values).await;
    assert_kept(&crds(&old), &crds(&new));
}

#[test]
fn a_removed_command_or_flag_is_reported() {
    let of = |top: &str, run: &str| {
        flags(&[], &|command| match command {
            [] => top.to_owned(),
            ["run"] => run.to_owned(),
            _ => String::new(),
        })
    };
    let old = of(
        "Commands:\n  run   Runs\n  stop  Stops\n  help  Helps",
        "Options:\n  -f, --file <FILE>  Reads\n      --force\n      --wait[=<BOOL>]",
    );
    let new = of(
        "Commands:\n  run  Runs, and does not\n       stop",
        "Options:\n      --file <FILE>\n          --force is implied\n      --wait\n      --new",
    );
    assert_eq!(gone(&old, &new), ["run --force", "run -f", "stop"]);
}

#[test]
fn a_removed_value_is_reported() {
    let old = paths("", &json!({"log": {"level": "info", "text": false}}));
    let new = paths("", &json!({"log": {"level": "warn"}, "text": false}));
    assert_eq!(gone(&old, &new), [".log.text"]);
}

#[test]
fn a_removed_field_or_type_is_reported() {
    let of = |item: Value, types: Value| {
        let list = json!({"items": {"properties": item}});
        let map = json!({"additionalProperties": {"type": types}});
        fields("", &json!({"properties": {"list": list, "map": map}}))
    };
    let old = of(json!({"a": {}, "b": {}}), json!(["integer", "string"]));
    let new = of(json!({"a": {}, "c": {}}), json!("string"));
    assert_eq!(gone(&old, &new), [".list[].b", ".map.*: integer"]);
}

#[test]
fn a_removed_part_of_a_crd_is_reported() {
    let of = |short_name: &str, column: &str, field_type: &str| {
        let version = json!({
            "name": "v1",
            "served": true,
            "additionalPrinterColumns": [{"name": column}],
            "schema": {"openAPIV3Schema": {"properties": {"size": {"type": field_type}}}},
        });
        crds(&[json!({
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "jobs"},
            "spec": {"names": {"shortNames": [short_name]}, "versions": [version]},
        })])
    };
    assert_eq!(
        gone(&of("bj", "Age", "integer"), &of("j", "Size", "string")),
        [
            "jobs shortNames bj",
            "jobs/v1 .size: integer",
            "jobs/v1 column Age"
        ]
    );
}

#[test]
fn a_removed_metric_or_label_is_reported() {
    let old = metrics("# HELP calls\ncalls{op=\"a\",code=\"1\"} 1\nleader 1\n");
    let new = metrics("# HELP leader\ncalls{op=\"b\",status=\"1\"} 2\n");
    assert_eq!(gone(&old, &new), ["calls{code}", "leader"]);
}
