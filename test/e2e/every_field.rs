//! Nothing is lost on the way to or from AWS, and nothing is written once they agree.

use batch_sim::{Options, Quirks};
use serde_json::{Value, json};

use crate::specs::{Generator, KINDS, create_call, includes, leaves, on_the_wire, remove};
use crate::world::*;

/// Takes every field at once, and is otherwise as awkward as it can be.
fn hostile(quirks: Quirks) -> Options {
    Options {
        check_combinations: false,
        enforce_quotas: false,
        move_desired_vcpus: true,
        quirks,
        ..Options::default()
    }
}

#[tokio::test]
async fn a_resource_with_every_field_is_adopted_whole() {
    let world = World::start_with(hostile(Quirks::default()), json!({})).await;
    let mut generator = Generator::new(&world.aws, 1, 1.0);
    for (kind, ..) in KINDS {
        let mut spec = generator.spec(kind, "Whole");
        let (operation, body) = create_call(kind, &spec);
        let arn = world.aws.create(operation, body);
        if kind == "ComputeEnvironment" {
            world.aws.edit(&arn, |record| {
                record["updatePolicy"] = spec["updatePolicy"].clone();
            });
        }
        let adopted = world
            .ns
            .adopt(kind, &kind.to_lowercase(), json!({"arn": arn}))
            .await;

        // AWS moves the first by itself, and never returns the others.
        let mut absent = vec![
            "/computeResources/desiredvCPUs".to_owned(),
            "/computeResources/updateToLatestImageVersion".to_owned(),
        ];
        absent.extend(
            spec.as_object()
                .unwrap()
                .keys()
                .filter(|key| key.contains("Override"))
                .map(|key| format!("/{key}")),
        );
        for pointer in absent {
            remove(&mut spec, &pointer);
            assert_eq!(adopted["spec"].pointer(&pointer), None);
        }
        for (field, value) in spec.as_object().unwrap() {
            assert!(
                includes(&adopted["spec"][field], value),
                "{kind} {field}: {} is not {value}",
                adopted["spec"][field]
            );
        }
        assert_eq!(condition(&adopted, "ACK.Advisory"), &Value::Null);
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_spec_with_every_field_is_sent_whole_and_then_rests() {
    let world = World::start_with(hostile(Quirks::default()), json!({})).await;
    let mut generator = Generator::new(&world.aws, 1, 1.0);
    for (kind, ..) in KINDS {
        let spec = generator.spec(kind, "Whole");
        world.ns.create(object(kind, "whole", spec.clone())).await;
        assert_eq!(world.ns.synced(kind, "whole").await["spec"], spec);

        let (operation, expected) = create_call(kind, &spec);
        let [sent] = &mut world.bodies(operation)[..] else {
            panic!("{:?}", world.writes());
        };
        assert_eq!(sent["tags"][OWNER_TAG], world.owner("whole"));
        sent["tags"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !key.contains("services.k8s.aws/"));
        let token = remove(sent, "/clientToken");
        assert_eq!(token.is_string(), kind == "ServiceJob");
        assert_eq!(leaves(sent), leaves(&expected));
        assert!(includes(sent, &expected), "{sent}\n{expected}");
        if kind == "ComputeEnvironment" {
            assert_eq!(
                world.bodies("UpdateComputeEnvironment")[0]["updatePolicy"],
                spec["updatePolicy"]
            );
        }
    }
    world.assert_silent("JobDefinition", 50).await;
}

#[tokio::test]
async fn generated_specs_rest_and_every_real_change_is_seen() {
    for (seed, quirks) in [(7, Quirks::default()), (8, Quirks::opposite())] {
        let world = World::start_with(hostile(quirks), json!({})).await;
        let mut generator = Generator::new(&world.aws, seed, 0.45);
        let kinds = [
            ["JobDefinition"; 12].as_slice(),
            &["ComputeEnvironment"; 5],
            &["SchedulingPolicy"; 3],
            &["JobQueue"; 3],
            &["Job"; 3],
        ];
        let mut all = Vec::new();
        for (number, kind) in kinds.concat().into_iter().enumerate() {
            let name = format!("generated-{number}");
            let spec = generator.spec(kind, &name);
            world.ns.create(object(kind, &name, spec.clone())).await;
            all.push((kind, name, spec));
        }
        for (kind, name, _) in &all {
            world.ns.synced(kind, name).await;
        }
        assert_eq!(world.aws.count("RegisterJobDefinition"), 12, "seed {seed}");
        world.assert_silent("JobDefinition", 3).await;

        // The API server refuses edits to a job.
        all.retain(|(kind, ..)| *kind != "Job");
        // Read-only objects show every difference, also one that AWS would refuse to apply.
        for (kind, name, spec) in &mut all {
            world.ns.annotate(kind, name, READ_ONLY, "true").await;
            let mut candidates = leaves(spec);
            candidates.retain(|pointer| {
                !["/name", "/desiredvCPUs", "/updateToLatestImageVersion"]
                    .iter()
                    .any(|end| pointer.ends_with(end) && (*end != "/name" || pointer == end))
            });
            let Some(pointer) = generator.rng.choice(candidates) else {
                continue;
            };
            let leaf = spec.pointer_mut(&pointer).unwrap();
            *leaf = match &*leaf {
                Value::Bool(flag) => json!(!flag),
                Value::String(text) => json!(format!("{text}x")),
                number => json!(number.as_i64().unwrap_or(5000) + 1000),
            };
            world.ns.patch(kind, name, json!({"spec": spec})).await;
            let what = format!("drift at {pointer}, seed {seed}");
            let drifted = world
                .ns
                .wait_for(kind, name, &what, |object| {
                    condition(object, "ACK.Advisory")["reason"] == "Drifted"
                })
                .await;
            let field = pointer.split('/').nth(1).unwrap();
            assert!(
                text_of(&condition(&drifted, "ACK.Advisory")["message"]).contains(field),
                "{what}"
            );
        }
        assert_eq!(world.writes(), [""; 0]);

        // As writers again, the definitions each register exactly their edited spec.
        for (kind, name, spec) in all.iter().filter(|(kind, ..)| *kind == "JobDefinition") {
            world.ns.annotate(kind, name, READ_ONLY, Value::Null).await;
            let done = |object: &Value| is_synced(object) && !holds(object, "ACK.Advisory");
            let arn = world.ns.wait_for(kind, name, "the edit", done).await["status"]["ackResourceMetadata"]["arn"].take();
            let mut expected = on_the_wire(spec);
            remove(&mut expected, "/name");
            // AWS lower-cases the actions.
            let lower = |value: &Value| {
                serde_json::from_str::<Value>(&value.to_string().to_lowercase()).unwrap()
            };
            assert!(
                includes(
                    &lower(&world.aws.describe(text_of(&arn)).unwrap()),
                    &lower(&expected)
                ),
                "{name}, seed {seed}"
            );
        }
        assert_eq!(
            world.writes().len(),
            12,
            "seed {seed}: {:?}",
            world.writes()
        );
    }
}
