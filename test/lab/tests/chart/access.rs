//! What the controller may do, in Kubernetes and in AWS.

use std::collections::BTreeSet;

use lab::{Cluster, Release, eventually, render_chart};
use serde_json::{Value, json};

use crate::{items, most_features, no_crds, only, read, render, strings};

/// Asks the API server about a request written as for `kubectl auth can-i`.
async fn may(cluster: &Cluster, account: &str, namespace: &str, request: &str) -> bool {
    let identity = format!("--as=system:serviceaccount:{account}");
    let mut args = vec!["auth", "can-i", &identity, "--namespace", namespace];
    args.extend(request.split(' '));
    let answer = cluster.kubectl(&args).await;
    match answer.stdout.split_whitespace().next() {
        Some("yes") => true,
        Some("no") => false,
        _ => panic!("no answer to {request}: {}", answer.stderr),
    }
}

#[tokio::test]
async fn the_controller_can_read_no_secret_and_delete_only_jobs() {
    let cluster = Cluster::shared();
    for (namespace, request, allowed) in [
        ("default", "create jobs.batch.services.k8s.aws", true),
        ("default", "patch jobqueues --subresource=status", true),
        ("default", "delete jobqueues", false),
        ("default", "delete jobs.batch.services.k8s.aws", true),
        ("default", "deletecollection servicejobs", false),
        ("default", "patch adoptionsets", false),
        ("default", "watch tenantpolicies", true),
        ("default", "patch tenantpolicies", false),
        ("default", "create jobs.batch", false),
        ("default", "patch adoptedresources", false),
        ("default", "get configmaps/ack-role-account-map", false),
        ("ack-system", "watch configmaps/ack-role-account-map", true),
        ("ack-system", "list configmaps", false),
        ("ack-system", "get secrets", false),
        ("ack-system", "list secrets", false),
        ("ack-system", "create leases", false),
    ] {
        let answer = may(
            cluster,
            "ack-system:ack-batch-controller",
            namespace,
            request,
        )
        .await;
        assert_eq!(answer, allowed, "{request} in {namespace}");
    }

    let objects = render(most_features()).await;
    for rule in objects.iter().flat_map(|object| items(&object["rules"])) {
        let rule = rule.to_string();
        assert!(!rule.contains("secrets") && !rule.contains('*'), "{rule}");
    }
}

#[tokio::test]
async fn namespace_scope_reaches_only_the_watched_namespaces() {
    let cluster = Cluster::shared();
    let (home, red, blue) = (
        cluster.namespace("home").await,
        cluster.namespace("red").await,
        cluster.namespace("blue").await,
    );
    let values = json!({
        "crds": no_crds(),
        "installScope": "namespace",
        "watchNamespace": format!("{red},{blue}"),
        "leaderElection": {"enabled": true, "id": "ours"},
    });
    cluster
        .install_chart("ack-batch", home.name(), values)
        .await;

    let account = format!("{home}:ack-batch-controller");
    for (namespace, request, allowed) in [
        (red.name(), "watch jobqueues", true),
        (blue.name(), "create events.events.k8s.io", true),
        (home.name(), "watch jobqueues", false),
        ("default", "watch adoptedresources", false),
        ("default", "watch namespaces", true),
        ("default", "watch iamroleselectors", true),
        (home.name(), "update leases/ours", true),
        (home.name(), "update leases/theirs", false),
    ] {
        let answer = may(cluster, &account, namespace, request).await;
        assert_eq!(answer, allowed, "{request} in {namespace}");
    }
}

#[tokio::test]
async fn a_value_grants_reading_just_the_kinds_that_a_spec_can_refer_to() {
    let granted = async |values| {
        let objects = render(values).await;
        let rules = objects.iter().flat_map(|object| items(&object["rules"]));
        let mut all = BTreeSet::new();
        for rule in rules.filter(|rule| rule["verbs"] == json!(["get", "list", "watch"])) {
            let group = rule["apiGroups"][0].as_str().unwrap();
            let plurals = strings(&rule["resources"]).into_iter();
            all.extend(plurals.map(|plural| format!("{plural}.{group}")));
        }
        all
    };
    let with = granted(json!({"rbac": {"ackReferences": true}})).await;
    let kinds = ack_batch_api::references::external::FIELDS.iter();
    let kinds = kinds.map(|it| format!("{}.{}", it.target.plural, it.target.group()));
    assert_eq!(&with - &granted(json!({})).await, kinds.collect());
}

#[tokio::test]
async fn without_cluster_roles_nothing_is_cluster_scoped() {
    let mut values = most_features();
    values["installScope"] = "namespace".into();
    values["watchNamespace"] = "red,blue".into();
    values["rbac"] = json!({"clusterRoles": false});
    for object in render(values).await {
        assert!(object["metadata"]["namespace"].is_string(), "{object}");
        assert_ne!(object["roleRef"]["kind"], "ClusterRole");
    }
}

#[tokio::test]
async fn aggregation_adds_to_view_and_edit_only_when_asked() {
    let labels = render(json!({})).await.into_iter();
    let mut labels = labels.map(|object| object["metadata"]["labels"].to_string());
    assert!(!labels.any(|labels| labels.contains("aggregate-to")));

    let cluster = Cluster::start().await;
    let team = cluster.namespace_named("team").await;
    for role in ["view", "edit", "admin"] {
        let account = format!("--serviceaccount=team:{role}");
        let bind = [
            "create",
            "rolebinding",
            role,
            "-n=team",
            "--clusterrole",
            role,
            &account,
        ];
        cluster.kubectl(&bind).await.succeeded();
    }
    let may =
        async |role, request| may(&cluster, &format!("team:{role}"), team.name(), request).await;
    for (scope, aggregate) in [("cluster", true), ("cluster", false), ("namespace", true)] {
        let values = json!({"installScope": scope, "rbac": {"aggregate": aggregate}});
        cluster
            .install_chart("ack-batch", "ack-system", values)
            .await;
        for (role, request) in [
            ("view", "watch jobqueues"),
            ("edit", "create adoptedresources"),
            ("admin", "delete adoptionsets"),
        ] {
            let holds = async || (may(role, request).await == aggregate).then_some(());
            eventually(&format!("{role} to follow the value"), holds).await;
        }
        assert!(!may("view", "patch jobqueues").await);
        assert!(!may("admin", "patch jobqueues --subresource=status").await);
    }
}

#[tokio::test]
async fn the_roles_cover_every_namespaced_crd_and_give_users_no_tenant_policy() {
    let objects = render_chart(&Release::default(), &json!({})).await;
    let group = "batch.services.k8s.aws";
    let crds = objects.iter().filter(|object| {
        object["spec"]["group"] == group && object["spec"]["scope"] == "Namespaced"
    });
    let plurals: BTreeSet<_> = crds
        .filter_map(|crd| crd["spec"]["names"]["plural"].as_str())
        .collect();
    for role in ["objects", "reader", "writer"] {
        let name = format!("ack-batch.ack-system-{role}");
        let named =
            |object: &&Value| object["kind"] == "ClusterRole" && object["metadata"]["name"] == name;
        let rules = items(&objects.iter().find(named).unwrap()["rules"]);
        let watches = rules.filter(|rule| {
            rule["apiGroups"][0] == group && strings(&rule["verbs"]).contains(&"watch")
        });
        assert_eq!(
            watches
                .flat_map(|rule| strings(&rule["resources"]))
                .collect::<BTreeSet<_>>(),
            plurals,
            "update ack-batch.kinds in helm/templates/_helpers.tpl"
        );
    }
}

#[tokio::test]
async fn the_pod_is_admitted_at_the_restricted_level() {
    let namespace = Cluster::shared().namespace("restricted").await;
    let label =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    namespace.patch("Namespace", namespace.name(), label).await;
    namespace
        .create(json!({"kind": "ServiceAccount", "metadata": {"name": "ack-batch-controller"}}))
        .await;
    let pod = async |values| {
        let spec = only(&render(values).await, "Deployment")["spec"]["template"]["spec"].clone();
        json!({"kind": "Pod", "metadata": {"generateName": "controller-"}, "spec": spec})
    };

    // First see that the level is in force, or the rest would prove nothing.
    let on_host = pod(json!({"deployment": {"hostNetwork": true}})).await;
    eventually("the level to be enforced", async || {
        let refusal = namespace.try_create(on_host.clone()).await.err()?;
        refusal.message.contains("PodSecurity").then_some(())
    })
    .await;
    for values in [json!({}), most_features()] {
        namespace.create(pod(values).await).await;
    }
}

#[test]
fn the_read_only_policy_only_reads_and_the_full_one_includes_it() {
    let statements = |file| serde_json::from_str::<Value>(&read(file)).unwrap()["Statement"].take();
    let full = statements("config/iam/full.json");
    for statement in items(&statements("config/iam/read-only.json")) {
        assert!(items(&full).any(|other| other == statement));
        for action in strings(&statement["Action"]) {
            assert!(
                action.starts_with("batch:Describe") || action.starts_with("batch:List"),
                "{action}"
            );
        }
    }
}
