//! `--resource-tags`.

use ack_batch_service_controller::ResourceTags;
use batch_sim::{Options, Quirks};
use lab::{Release, render_chart};
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn older_placeholders_are_filled_in_and_a_refused_tag_is_the_setting_s_fault() {
    let options = Options {
        quirks: Quirks::opposite(),
        ..Options::default()
    };
    let tags = [
        "created=%UTCNOW%",
        "namespace=%KUBERNETES_NAMESPACE%",
        "unit=R&D",
    ];
    let world = World::start_with(options, json!({"resourceTags": tags})).await;
    let ns = &world.ns;
    ns.create(object("SchedulingPolicy", "it", json!({}))).await;
    ns.synced("SchedulingPolicy", "it").await;
    let tags = &world.aws.describe(&arn("scheduling-policy/it")).unwrap()["tags"];
    assert_eq!(
        (&tags["namespace"], tags.get("unit")),
        (&json!(ns.name()), None)
    );
    text_of(&tags["created"])
        .parse::<jiff::Timestamp>()
        .unwrap();
    let event = ns.event("it", "ResourceTagsRefused").await;
    assert!(
        text_of(&event["message"]).contains("--resource-tags, so they are left out: unit."),
        "{event}"
    );
}

/// The chart checks placeholders and lengths by rules of its own.
#[tokio::test]
async fn the_chart_passes_on_the_longest_tag_with_every_placeholder() {
    let refusal = "at=%NOW%".parse::<ResourceTags>().unwrap_err();
    let (_, known) = refusal.split_once("use one of ").unwrap();
    let longest = format!("{}={}", "é".repeat(128), "é".repeat(256));
    let tag = longest + &known.replace(", ", "");
    tag.parse::<ResourceTags>().unwrap();
    let objects = render_chart(&Release::default(), &json!({"resourceTags": [tag]})).await;
    assert!(json!(objects).to_string().contains(&tag));
}
