//! What the chart accepts, what it refuses, and what comes of it.

use lab::{Release, parse_manifests, render_chart, run_tool, try_render_chart};
use serde_json::{Value, json};

use crate::{args, items, most_features, no_crds, only, path, read, render};

#[tokio::test]
async fn the_chart_passes_helm_lint() {
    for values in [json!({}), most_features()] {
        let lint = ["lint", "--strict", &path("helm"), "--values=-"];
        run_tool("helm", &lint, &values.to_string())
            .await
            .succeeded();
    }
}

#[test]
fn the_chart_has_the_version_of_the_binary() {
    let chart = &parse_manifests(&read("helm/Chart.yaml"))[0];
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[tokio::test]
async fn bad_values_are_refused_with_the_way_out() {
    let cases = [
        (json!({"clustername": "a"}), "'clustername' not allowed"),
        (
            json!({"aws": {"endpointURL": "a"}}),
            "'endpointURL' not allowed",
        ),
        (json!({"deletionPolicy": "orphan"}), "'delete', 'retain'"),
        (
            json!({"installScope": "Namespaced"}),
            "'cluster', 'namespace'",
        ),
        (json!({"log": {"level": "verbose"}}), "'debug', 'info'"),
        (json!({"jobPollSeconds": 0}), "'/jobPollSeconds': minimum"),
        (json!({"enableCARM": "no"}), "want boolean"),
        (json!({"enableCARM": null}), "enableCARM"),
        (
            json!({"deployment": {"replicas": 2}}),
            "Set leaderElection.enabled=true",
        ),
        (
            json!({"deployment": {"strategy": {"type": "RollingUpdate"}}}),
            "remove deployment.strategy",
        ),
        (
            json!({"deployment": {"healthPort": 8080}}),
            "Change one of them",
        ),
        (json!({"clusterName": "prod/eu"}), "such as prod-eu"),
        (json!({"aws": {"region": "Oregon"}}), "such as us-west-2"),
        (
            json!({"aws": {"endpoint_url": "batch.example"}}),
            "Start it with https://",
        ),
        (
            json!({"aws": {"endpoint_url": "http://batch.example"}}),
            "allow_unsafe_aws_endpoint_urls=true",
        ),
        (
            json!({"installScope": "namespace", "watchNamespace": "a;b"}),
            "Separate names with commas",
        ),
        (
            json!({"installScope": "namespace", "watchNamespace": "a b"}),
            "Separate names with commas",
        ),
        (json!({"resourceTags": ["team"]}), "key=value"),
        (json!({"resourceTags": ["AWS:team=a"]}), "reserved"),
        (
            json!({"resourceTags": ["batch.services.k8s.aws/owner=a"]}),
            "reserved",
        ),
        (
            json!({"resourceTags": ["batch.services.k8s.aws/lineage=a"]}),
            "reserved",
        ),
        (json!({"resourceTags": ["%UTCNOW%=a"]}), "Only a value"),
        (
            json!({"resourceTags": ["k".repeat(129) + "=a"]}),
            "128 characters in a key",
        ),
        (
            json!({"resourceTags": [format!("a={}", "v".repeat(257))]}),
            "256 in a value",
        ),
        (
            json!({"resourceTags": ["a=%UTCNOW%-%NOW%"]}),
            "unknown placeholder %NOW%",
        ),
        (
            json!({"proxy": {"url": "proxy:3128"}}),
            "proxy.url is not a URL",
        ),
        (
            json!({"reconcile": {"resources": ["Queue"]}}),
            "Choose from ComputeEnvironment",
        ),
        (
            json!({"metrics": {"prometheusRule": {"create": true}}}),
            "serviceMonitor.create=true",
        ),
    ];
    assert_refused(cases).await;
}

#[tokio::test]
async fn values_that_cannot_take_effect_are_refused_with_the_way_out() {
    let cases = [
        (json!({"enabled": false}), "condition: ack-batch.enabled"),
        (json!({"aws": {"account_id": 1234}}), "twelve digits"),
        (
            json!({"rbac": {"clusterRoles": false}}),
            "Set installScope=namespace",
        ),
        (
            json!({"installScope": "namespace", "rbac": {"clusterRoles": false, "aggregate": true}}),
            "Set rbac.aggregate=false",
        ),
        (
            json!({"installScope": "namespace", "rbac": {"clusterRoles": false}, "requireTenantPolicy": true}),
            "Set requireTenantPolicy=false",
        ),
        (
            json!({"installScope": "namespace", "rbac": {"clusterRoles": false}, "crossplane": {"enabled": true}}),
            "Set crossplane.enabled=false",
        ),
        (
            json!({"crds": {"waitForAdoptedResources": true}}),
            "crds.installShared=true",
        ),
    ];
    assert_refused(cases).await;
}

async fn assert_refused(cases: impl IntoIterator<Item = (Value, &str)>) {
    for (mut values, advice) in cases {
        values["crds"]["install"] = false.into();
        values["crds"]["installShared"] = false.into();
        let refusal = try_render_chart(&Release::default(), &values).await;
        assert!(!refusal.status.success(), "{values} was accepted");
        assert!(
            refusal.stderr.contains(advice),
            "{values} gave: {}",
            refusal.stderr
        );
    }
}

#[tokio::test]
async fn values_written_for_an_ack_chart_are_accepted() {
    let values = parse_manifests(include_str!("ack-values.yaml")).remove(0);
    let objects = render(values).await;
    assert!(args(&objects).contains(&"--reconcile-default-resync-seconds=36000"));
    assert_eq!(
        only(&objects, "ServiceAccount")["metadata"]["name"],
        "ack-batch-controller"
    );
}

#[tokio::test]
async fn the_ca_bundle_is_mounted_where_the_variable_points() {
    let objects =
        render(json!({"aws": {"caBundle": {"configMapName": "roots", "key": "corp.pem"}}})).await;
    let pod = &only(&objects, "Deployment")["spec"]["template"]["spec"];
    let (container, volume) = (&pod["containers"][0], &pod["volumes"][0]);
    let (mount, file) = (
        &container["volumeMounts"][0],
        &volume["configMap"]["items"][0],
    );
    assert_eq!(mount["name"], volume["name"]);
    assert_eq!(
        [&volume["configMap"]["name"], &file["key"]],
        ["roots", "corp.pem"]
    );
    let path = [&mount["mountPath"], &file["path"]].map(|it| it.as_str().unwrap());
    let variable = json!({"name": "AWS_CA_BUNDLE", "value": path.join("/")});
    assert!(items(&container["env"]).any(|it| *it == variable));
    // As after an upgrade with --reuse-values.
    render(json!({"proxy": null, "aws": {"caBundle": null}})).await;
}

#[tokio::test]
async fn an_account_may_be_written_as_a_number() {
    for (given, digits) in [
        (json!(111_122_223_333_u64), "111122223333"),
        (json!("011122223333"), "011122223333"),
    ] {
        let objects = render(json!({"aws": {"account_id": given}})).await;
        assert!(args(&objects).contains(&&*format!("--aws-account-id={digits}")));
    }
}

#[tokio::test]
async fn the_endpoint_for_sts_is_set_once_and_a_users_own_wins() {
    let own = json!({"name": "AWS_ENDPOINT_URL_STS", "value": "https://own.example"});
    for (extra, expected) in [
        (json!([]), "https://sts.example"),
        (json!([own]), "https://own.example"),
    ] {
        let aws = json!({"identity_endpoint_url": "https://sts.example"});
        let objects = render(json!({"aws": aws, "deployment": {"extraEnvVars": extra}})).await;
        let pod = &only(&objects, "Deployment")["spec"]["template"]["spec"];
        let set = items(&pod["containers"][0]["env"]).filter(|it| it["name"] == own["name"]);
        assert_eq!(set.map(|it| &it["value"]).collect::<Vec<_>>(), [expected]);
    }
}

#[tokio::test]
async fn it_is_a_subchart_that_a_condition_turns_on_and_off() {
    let parent = tempfile::tempdir().unwrap();
    let charts = parent.path().join("charts");
    std::fs::create_dir(&charts).unwrap();
    std::os::unix::fs::symlink(path("helm"), charts.join("ack-batch")).unwrap();
    let release = Release {
        chart: parent.path().to_owned(),
        ..Release::new("platform", "tools")
    };
    for (alias, deployment) in [
        ("ack-batch", "platform-ack-batch"),
        ("Ack_Batch", "platform-ack-batch"),
    ] {
        let condition = format!("{alias}.enabled");
        let dependency =
            json!({"name": "ack-batch", "version": "*", "alias": alias, "condition": condition});
        let about = json!({"apiVersion": "v2", "name": "platform", "version": "1.0.0", "dependencies": [dependency]});
        std::fs::write(parent.path().join("Chart.yaml"), about.to_string()).unwrap();
        let values = |enabled| json!({"global": {"team": "a"}, alias: {"enabled": enabled, "crds": no_crds()}});
        let objects = render_chart(&release, &values(true)).await;
        assert_eq!(only(&objects, "Deployment")["metadata"]["name"], deployment);
        assert!(render_chart(&release, &values(false)).await.is_empty());
    }
}

#[tokio::test]
async fn the_values_of_the_sample_for_flux_are_accepted() {
    let sample = parse_manifests(&read("config/flux/controller.yaml"));
    let values = &only(&sample, "HelmRelease")["spec"]["values"];
    let objects = render_chart(&Release::default(), values).await;
    assert!(args(&objects).contains(&"--cluster-name=prod-eu"));
}

#[tokio::test]
async fn values_become_flags() {
    let objects = render(json!({
        "aws": {
            "region": "us-gov-west-1",
            "endpoint_url": "http://batch.example",
            "identity_endpoint_url": "https://sts.example",
            "allow_unsafe_aws_endpoint_urls": true,
            "max_requests_per_second": 5,
        },
        "clusterName": "prod-eu",
        "deletionPolicy": "retain",
        "deployment": {"containerPort": 9090, "healthPort": 9091},
        "enableAdoptedResourceReconciler": false,
        "enableCARM": false,
        "enableCrossNamespace": true,
        "installScope": "namespace",
        "jobPollSeconds": 3,
        "leaderElection": {"enabled": true, "namespace": "locks", "id": "batch"},
        "log": {"level": "debug", "enable_development_logging": true},
        "reconcile": {"defaultResyncPeriod": 2_592_000, "defaultMaxConcurrentSyncs": 2, "resources": ["Job", "JobQueue"]},
        "resourceTags": ["a=1", "b=%K8S_NAMESPACE%"],
        "submitSettleSeconds": 60,
        "watchNamespace": "red, blue",
        "watchSelectors": "tier in (a, b)",
    }))
    .await;
    let expected = [
        "controller",
        "--cluster-name=prod-eu",
        "--aws-region=us-gov-west-1",
        "--aws-endpoint-url=http://batch.example",
        "--aws-identity-endpoint-url=https://sts.example",
        "--allow-unsafe-aws-endpoint-urls=true",
        "--aws-max-requests-per-second=5",
        "--watch-namespace=red,blue",
        "--watch-selectors=tier in (a, b)",
        "--deletion-policy=retain",
        "--resource-tags=a=1,b=%K8S_NAMESPACE%",
        "--reconcile-resources=Job,JobQueue",
        "--reconcile-default-resync-seconds=2592000",
        "--reconcile-default-max-concurrent-syncs=2",
        "--job-poll-seconds=3",
        "--submit-settle-seconds=60",
        "--enable-adopted-resource-reconciler=false",
        "--enable-carm=false",
        "--enable-cross-namespace=true",
        "--enable-leader-election=true",
        "--leader-election-namespace=locks",
        "--leader-election-id=batch",
        "--log-level=debug",
        "--enable-development-logging=true",
        "--metrics-addr=0.0.0.0:9090",
        "--healthz-addr=0.0.0.0:9091",
    ];
    assert_eq!(args(&objects), expected);
}

#[tokio::test]
async fn releases_share_no_object_and_no_lease() {
    let mut values = most_features();
    values["crds"] = no_crds();
    values["leaderElection"]["namespace"] = json!("locks");
    let long = "x".repeat(52);
    let mut seen = std::collections::HashSet::new();
    for release in [
        Release::new("red", "one"),
        Release::new("blue", "one"),
        Release::new("red", "two"),
        Release::new(&format!("{long}a"), "one"),
        Release::new(&format!("{long}b"), "one"),
    ] {
        let objects = render_chart(&release, &values).await;
        let lease = args(&objects)
            .into_iter()
            .find(|arg| arg.starts_with("--leader-election-id="));
        let names = objects.iter().map(|object| {
            let metadata = &object["metadata"];
            format!(
                "{} {}/{}",
                object["kind"], metadata["namespace"], metadata["name"]
            )
        });
        for name in names.chain([lease.unwrap().to_owned()]) {
            assert!(seen.insert(name.clone()), "{release:?} also has {name}");
        }
    }
}

#[tokio::test]
async fn monitoring_finds_the_releases_own_metrics() {
    let on = json!({"create": true});
    let metrics = json!({"serviceMonitor": on, "prometheusRule": on, "dashboard": on});
    let values = json!({"crds": no_crds(), "metrics": metrics});
    let objects = render_chart(&Release::new("blue", "tools"), &values).await;

    let service = only(&objects, "Service");
    let monitor = &only(&objects, "ServiceMonitor")["spec"];
    assert_eq!(
        monitor["selector"]["matchLabels"],
        service["spec"]["selector"]
    );
    assert_eq!(
        monitor["endpoints"][0]["port"],
        service["spec"]["ports"][0]["name"]
    );

    let target = format!(
        r#"{{job={}, namespace="tools""#,
        service["metadata"]["name"]
    );
    let rules = &only(&objects, "PrometheusRule")["spec"]["groups"][0]["rules"];
    assert!(items(rules).count() > 0);
    for rule in items(rules) {
        let query = rule["expr"].as_str().unwrap();
        assert_eq!(
            query.matches(&target).count(),
            query.matches("ack_").count(),
            "{query}"
        );
    }

    let dashboard = only(&objects, "ConfigMap")["data"]["ack-batch.json"].as_str();
    serde_json::from_str::<Value>(dashboard.unwrap()).unwrap();
}

#[test]
fn every_value_is_in_the_reference_with_its_default() {
    fn leaves(prefix: &str, schema: &Value, found: &mut Vec<String>) {
        match schema["properties"].as_object() {
            Some(properties) => {
                for (key, schema) in properties {
                    leaves(&format!("{prefix}/{key}"), schema, found);
                }
            }
            None => found.push(prefix.to_owned()),
        }
    }
    let schema: Value = serde_json::from_str(&read("helm/values.schema.json")).unwrap();
    let defaults = &parse_manifests(&read("helm/values.yaml"))[0];
    let reference = read("docs/reference/values.md");
    let mut pointers = Vec::new();
    leaves("", &schema, &mut pointers);

    for pointer in &pointers {
        let name = pointer[1..].replace('/', ".");
        let default = match defaults.pointer(pointer) {
            Some(Value::String(text)) if !text.is_empty() => format!(" `{text}` |"),
            Some(Value::Array(_) | Value::Object(_)) | None => String::new(),
            Some(scalar) => format!(" `{scalar}` |"),
        };
        let row = format!("\n| `{name}` |{default}");
        assert!(
            reference.contains(&row),
            "docs/reference/values.md has no row that starts {row}"
        );
    }
    assert_eq!(
        reference.matches("\n| `").count(),
        pointers.len(),
        "docs/reference/values.md has a row for something that is not a value"
    );
}
