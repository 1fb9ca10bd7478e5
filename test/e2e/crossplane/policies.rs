//! `managementPolicies`, `deletionPolicy`, pausing and `providerConfigRef`.

use futures::future::join_all;
use lab::eventually;
use serde_json::{Value, json};

use super::{JOB, PAUSED, Site, id_of, reason, with};
use crate::world::{annotated, condition, object, seed};

fn policies(letters: &str) -> Value {
    let all = [
        "Observe",
        "Create",
        "Update",
        "Delete",
        "LateInitialize",
        "*",
    ];
    let chosen = all.into_iter().filter(|name| letters.contains(&name[..1]));
    chosen.collect()
}

/// Takes one set of policies through a job's life.
async fn obeys(site: &Site, letters: &str, deletion_policy: &str) {
    let name = format!("{}-{deletion_policy}", letters.replace('*', "all")).to_lowercase();
    let may = |letter| letters == "*" || letters.contains(letter);
    let job = with(
        site.job(&name),
        "spec.managementPolicies",
        policies(letters),
    );
    let job = with(job, "spec.deletionPolicy", json!(deletion_policy));
    site.create(job).await;
    if !may('C') {
        site.refused(&name, "does not allow Create").await;
        site.annotate(&name, super::EXTERNAL_NAME, json!(site.foreign_job(&name)))
            .await;
    }
    let job = site.settled(&name).await;
    let (id, parameters) = (id_of(&job), &job["spec"]["forProvider"]);
    assert_eq!(
        parameters["timeout"].is_object(),
        may('L'),
        "{name}: {parameters}"
    );
    assert_eq!(parameters["jobQueue"], "queue");

    site.edit(&name, json!({"tags": {"edited": "yes"}})).await;
    if may('U') {
        let tagged = async || (site.in_aws(&id)["tags"]["edited"] == "yes").then_some(());
        eventually("the tag", tagged).await;
    } else {
        site.native(&name, |native| {
            condition(native, "ACK.Advisory")["reason"] == "Drifted"
        })
        .await;
        site.edit(&name, json!({"jobQueue": "other"})).await;
    }
    site.settled(&name).await;
    site.remove(&name).await;

    let job = site.in_aws(&id);
    let terminates = if letters == "*" {
        deletion_policy == "Delete"
    } else {
        may('D')
    };
    assert_eq!(job["status"] == "FAILED", terminates, "{name}");
    assert_eq!(job["tags"]["edited"] == "yes", may('U'), "{name}");
}

#[tokio::test]
async fn each_accepted_set_of_policies_allows_just_what_it_lists() {
    let site = Site::start().await;
    // Something for LateInitialize to find.
    let definition = batch_sim::fixtures::container_definition("def");
    let definition = with(definition, "timeout.attemptDurationSeconds", json!(300));
    site.aws.create("RegisterJobDefinition", definition);
    let sets = "* OCUDL O OL OU OUL OD OC OCL OCU OCUL OCD OCDL OCUD".split(' ');
    let cases = sets.map(|letters| (letters, "Delete"));
    let cases = cases.chain([("*", "Orphan"), ("OCD", "Orphan")]);
    join_all(cases.map(|(letters, deletion)| obeys(&site, letters, deletion))).await;
    assert_eq!(site.aws.count("SubmitJob"), 11);
    assert_eq!(site.ns.list("Job").await, [Value::Null; 0]);
}

#[tokio::test]
async fn other_sets_are_refused_and_a_pause_stops_everything() {
    let site = Site::start().await;
    for (number, letters) in ["OUD", "ODL", "OUDL", "CUD", "O*"].into_iter().enumerate() {
        let name = number.to_string();
        site.create(with(
            site.job(&name),
            "spec.managementPolicies",
            policies(letters),
        ))
        .await;
        site.refused(&name, "Crossplane does not accept").await;
    }
    let is_paused = |job: &Value| reason(job, "Synced") == "ReconcilePaused";
    site.create(with(
        site.job("empty"),
        "spec.managementPolicies",
        json!([]),
    ))
    .await;
    site.create(annotated(site.job("job"), &[(PAUSED, "true")]))
        .await;
    for name in ["empty", "job"] {
        site.until(name, "paused", is_paused).await;
    }
    assert_eq!(site.ns.list("Job").await, [Value::Null; 0]);

    site.annotate("job", PAUSED, Value::Null).await;
    let id = id_of(&site.settled("job").await);
    site.annotate("job", PAUSED, json!("true")).await;
    site.native("job", |native| {
        condition(native, "Ready")["reason"] == "Paused"
    })
    .await;
    site.edit("job", json!({"tags": {"new": "1"}})).await;
    site.ns.delete(JOB, &site.name("job")).await;
    let job = site
        .until("job", "Deleting", |job| reason(job, "Ready") == "Deleting")
        .await;
    assert!(is_paused(&job));
    site.resyncs("Job", 2).await;
    assert_eq!(site.writes(), ["SubmitJob"]);

    site.annotate("job", PAUSED, json!("false")).await;
    site.ns.wait_gone(JOB, &site.name("job")).await;
    assert_eq!(site.in_aws(&id)["status"], "FAILED");
}

#[tokio::test]
async fn late_initialisation_fills_only_unset_fields() {
    let site = Site::start().await;
    let mut request = batch_sim::fixtures::job("theirs", "queue", "def");
    request["timeout"] = json!({"attemptDurationSeconds": 600});
    request["retryStrategy"] =
        json!({"attempts": 2, "evaluateOnExit": [{"action": "EXIT", "onReason": "*"}]});
    let arn = site.aws.create("SubmitJob", request);
    let job = site.import("job", crate::world::last_segment(&arn));
    let job = with(job, "spec.forProvider.jobDefinition", json!("def"));
    site.run(with(job, "spec.managementPolicies", policies("O")))
        .await;
    let mut expected = json!({"region": lab::REGION, "jobDefinition": "def"});
    assert_eq!(site.settled("job").await["spec"]["forProvider"], expected);

    site.patch("job", json!({"spec": {"managementPolicies": ["*"]}}))
        .await;
    expected["jobQueue"] = json!(crate::world::arn("job-queue/queue"));
    expected["timeout"] = json!({"attemptDurationSeconds": 600});
    expected["retryStrategy"] =
        json!({"attempts": 2, "evaluateOnExit": [{"action": "exit", "onReason": "*"}]});
    assert_eq!(site.settled("job").await["spec"]["forProvider"], expected);
    assert_eq!(site.writes(), [""; 0]);
}

#[tokio::test]
async fn a_provider_config_selects_a_role_and_never_falls_back() {
    let site = Site::start().await;
    let selector = |name: &str, account: &str, labels: Value| {
        let spec = json!({
            "arn": format!("arn:aws:iam::{account}:role/{name}"),
            "namespaceSelector": {"names": [site.ns.name()]},
            "resourceLabelSelector": {"matchLabels": labels},
        });
        object("IAMRoleSelector", &site.name(name), spec)
    };
    let (usual, other) = ("222233334444", "555566667777");
    for account in [usual, other] {
        seed(&site.aws.at(account, lab::REGION));
    }
    site.ns.create(selector("usual", usual, json!({}))).await;
    site.create(with(
        site.job("prod"),
        "spec.providerConfigRef.name",
        json!("prod"),
    ))
    .await;
    site.refused(
        "prod",
        "No IAMRoleSelector gives a role for the provider config \"prod\"",
    )
    .await;
    site.run(site.job("default")).await;

    let label = json!({"batch.services.k8s.aws/provider-config": "prod"});
    site.ns.create(selector("prod", other, label)).await;
    site.settled("prod").await;
    let roles: Vec<_> = site
        .aws
        .writes()
        .into_iter()
        .map(|write| write.role.unwrap())
        .collect();
    assert_eq!(
        roles,
        [
            format!("arn:aws:iam::{usual}:role/usual"),
            format!("arn:aws:iam::{other}:role/prod")
        ]
    );
}
