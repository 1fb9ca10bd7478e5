//! `--resource-tags`.

use batch_sim::{Options, Quirks};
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
