//! What `ack-batch plan` reads, and how it refuses the rest.

use std::fs;

use lab::{parse_manifests, repository_root};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::world::*;

const QUEUE: &str = "apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: main
  annotations:
    services.k8s.aws/adoption-policy: adopt
spec:
  priority: 5
  tags:
    team: génomique😀
";

const ANCHORED: &str = "kind: List
apiVersion: v1
items:
- apiVersion: v1
  kind: ConfigMap
  data: &tags {team: génomique😀}
- <<: {apiVersion: batch.services.k8s.aws/v1alpha1, kind: JobQueue}
  metadata: {name: main, annotations: {services.k8s.aws/adoption-policy: adopt}}
  spec: {priority: 5, tags: *tags}
";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

#[tokio::test]
async fn every_form_of_a_manifest_gives_the_same_plan() {
    let estate = Estate::start().await;
    let queue = parse_manifests(QUEUE).remove(0);
    let other = json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {}}});
    let texts = [
        QUEUE.to_owned(),
        format!("# one\n---\n---\n# two\n--- # three\n{QUEUE}...\n---\nnull\n---\n{other}\n---\n"),
        QUEUE.replace('\n', "\r\n"),
        format!("\u{feff}{QUEUE}"),
        ANCHORED.to_owned(),
        QUEUE.replace('5', "5.0") + "---\n{apiVersion: glue.services.k8s.aws/v1alpha1, kind: Job}",
        format!("{queue:#}").replace("  ", "\t"),
        queue
            .to_string()
            .replace('😀', "\\ud83d\\ude00")
            .replace('/', "\\/"),
        format!("{other:#}\n{queue:#}\n"),
        json!({"apiVersion": "v1", "kind": "List", "items": [other, queue]}).to_string(),
    ];
    let wide = [
        utf16(&texts[2], u16::to_le_bytes),
        utf16(QUEUE, u16::to_be_bytes),
    ];
    let expected = json!([
        {"path": "priority", "aws": 1, "manifest": 5},
        {"path": "tags.team", "aws": "genomics", "manifest": "génomique😀"},
    ]);
    for input in texts.map(String::into_bytes).into_iter().chain(wide) {
        let output = estate
            .cli()
            .run_with_stdin(&["plan", "-f-", "-ojson"], &input)
            .await;
        assert_eq!(
            output.status.code(),
            Some(1),
            "{}: {output:?}",
            String::from_utf8_lossy(&input)
        );
        let plan: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!(items(&plan["objects"]).len(), 1);
        assert_eq!(plan["objects"][0]["changes"], expected);
    }
}

#[tokio::test]
async fn a_mistake_is_an_error_with_its_file_line_and_path() {
    let estate = Estate::start().await;
    let edited = |from, to| QUEUE.replace(from, to);
    let order =
        "priority: 5\n  computeEnvironmentOrder:\n  - order: 1\n  - order: 2\n    environment: x";
    let as_json = format!("{{}}\n{:#}", parse_manifests(&edited("5", "high"))[0]);
    for (input, expected) in [
        (
            edited("priority", "priorty"),
            ":8: spec.priorty: a JobQueue has no such field; did you mean priority?",
        ),
        (
            edited("5", "\"5\""),
            ":8: spec.priority: invalid type: string",
        ),
        (
            edited("priority: 5", order),
            ":12: spec.computeEnvironmentOrder[1].environment: ",
        ),
        (
            edited("team: génomique😀", "a.b: yes"),
            ":10: spec.tags.a.b: invalid type: boolean",
        ),
        (
            edited("adoption-policy: adopt", "read-only: true"),
            ":6: metadata.annotations.services.k8s.aws/read-only: invalid type",
        ),
        (
            edited("annotations", "anotations"),
            ":5: metadata.anotations: ",
        ),
        (edited("spec:", "specs:"), ":7: specs: "),
        (
            edited("name: main", "name: Main"),
            ":4: metadata.name: \"Main\" is not legal",
        ),
        (
            edited("  name: main\n", ""),
            ":3: metadata.name: an object needs a name",
        ),
        (
            edited("JobQueue", "Queue"),
            ":2: kind: \"Queue\" is not a kind",
        ),
        (
            edited("v1alpha1", "v1"),
            ":1: apiVersion: expected batch.services.k8s.aws/v1alpha1",
        ),
        (
            edited("apiVersion", "apiversion"),
            ":1: apiVersion: expected",
        ),
        (
            edited("priority: 5", "priority: 5\n  priority: 6"),
            ":9: duplicate",
        ),
        (edited("  name", "\tname"), ":4: tab"),
        (
            format!("{QUEUE}---\n{QUEUE}"),
            ":12: JobQueue default/main is already in ",
        ),
        (
            format!("{QUEUE}---\n{}", edited("5", "x")),
            ":19: spec.priority: ",
        ),
        (ANCHORED.replace('5', "x"), ":9: spec.priority: "),
        (as_json, ":12: spec.priority: "),
        ("hello".to_owned(), ":1: this is no Kubernetes object"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &input).unwrap();
        let path = file.path().to_str().unwrap();
        let output = estate.cli().run(&["plan", "-f", path]).await;
        assert_eq!(output.status.code(), Some(2), "{input}");
        assert!(
            output.stderr.contains(&format!("{path}{expected}")),
            "{expected}: {}",
            output.stderr
        );
    }
    assert_eq!(estate.aws.requests().len(), 0);
}

#[tokio::test]
async fn input_past_a_limit_or_unreadable_is_refused() {
    let estate = Estate::start().await;
    let bomb = |leaf: &str| {
        let level = |n: usize| {
            format!(
                "a{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); 10].join(",")
            )
        };
        format!("a0: &a0 {leaf}\n{}", (1..10).map(level).collect::<String>()).into_bytes()
    };
    for (input, expected) in [
        (vec![b'#'; (32 << 20) + 1], "over the limit of 32 MiB"),
        (
            "[".repeat(100_000).into_bytes(),
            "deeper than the limit of 64",
        ),
        (
            "{\"a\":".repeat(100_000).into_bytes(),
            "deeper than the limit of 64",
        ),
        (
            "- ".repeat(100_000).into_bytes(),
            "deeper than the limit of 64",
        ),
        (bomb("x"), "past the limit"),
        (bomb(&"x".repeat(100_000)), "past the limit"),
        (b"a: b\nc: \xe9\n".to_vec(), "<stdin>:2: this is not UTF-8"),
        (b"# nothing\n".to_vec(), "holds no objects"),
    ] {
        let output = estate.cli().run_with_stdin(&["plan", "-f-"], input).await;
        assert_eq!(output.status.code(), Some(2), "{expected}");
        assert!(
            output.stderr.contains(expected),
            "{expected}: {}",
            output.stderr
        );
    }
    let error = estate
        .cli()
        .run(&["plan", "-f", "none.yaml"])
        .await
        .failed();
    assert!(error.contains("cannot read none.yaml"), "{error}");
}

#[tokio::test]
async fn one_run_lists_every_error_of_every_file() {
    let estate = Estate::start().await;
    let dir = tempfile::tempdir().unwrap();
    let several = QUEUE
        .replace("adoption-policy: adopt", "read-only: true")
        .replace("priority: 5", "priority: high\n  schedulingPolicyArn: a");
    let twice = format!("{QUEUE}---\n{QUEUE}");
    for (name, text) in [
        ("a", several.as_bytes()),
        ("b", b"["),
        ("c", b"\xe9"),
        ("d", twice.as_bytes()),
    ] {
        fs::write(dir.path().join(format!("{name}.yaml")), text).unwrap();
    }
    let plan = [
        "plan",
        "-f",
        "none.yaml",
        "-f",
        dir.path().to_str().unwrap(),
    ];
    let output = estate.cli().run(&plan).await;
    assert_eq!(output.status.code(), Some(2));
    let expected = [
        "cannot read none.yaml",
        "c.yaml:1: this is not UTF-8",
        "a.yaml:6: metadata.annotations",
        "a.yaml:8: spec.priority: invalid type",
        "a.yaml:9: spec.schedulingPolicyArn: this is AWS's spelling; write schedulingPolicyARN",
        "b.yaml:",
        "d.yaml:12: JobQueue default/main is already in",
    ];
    assert_eq!(
        output.stderr.lines().count(),
        expected.len(),
        "{}",
        output.stderr
    );
    for (line, expected) in output.stderr.lines().zip(expected) {
        assert!(
            line.starts_with("error: ") && line.contains(expected),
            "{line}"
        );
    }
}

#[tokio::test]
async fn one_budget_covers_all_files() {
    let estate = Estate::start().await;
    let dir = tempfile::tempdir().unwrap();
    // Each is 15 MiB with its aliases expanded, and passes alone.
    let aliases = ["*a"; 150].join(",");
    let text = format!(
        "kind: ConfigMap\na: &a {}\nb: [{aliases}]",
        "x".repeat(100_000)
    );
    for number in 10..60 {
        fs::write(dir.path().join(format!("{number}.yaml")), &text).unwrap();
    }
    let (cli, folder) = (estate.cli(), dir.path().to_str().unwrap());
    cli.run(&["plan", "-f", &format!("{folder}/10.yaml")])
        .await
        .succeeded();
    let error = cli.run(&["plan", "-f", folder]).await.failed();
    assert_eq!(error.lines().count(), 1, "{error}");
    assert!(
        error.contains("14.yaml") && error.contains("past the limit"),
        "{error}"
    );
}

#[tokio::test]
async fn folders_are_read_to_the_bottom() {
    let estate = Estate::start().await;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().to_str().unwrap();
    estate.export(&["--output-dir", path]).await;
    fs::create_dir(dir.path().join(".git")).unwrap();
    for ignored in ["README.md", ".git/broken.yaml"] {
        fs::write(dir.path().join(ignored), "[").unwrap();
    }
    let plan = estate.cli().run(&["plan", "-f", path]).await.succeeded();
    assert!(
        plan.ends_with("Plan for 9 objects: no changes. Skipped 1 object of other kinds.\n"),
        "{plan}"
    );

    let sample = repository_root().join("config/samples/job-chain");
    let plan = estate
        .cli()
        .run(&["plan", "-f", sample.to_str().unwrap()])
        .await;
    assert!(
        plan.stdout.contains("submits a job") && !plan.stdout.contains("refused"),
        "{plan:?}"
    );
}
