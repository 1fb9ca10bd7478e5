//! Which changes to a compute environment AWS takes, and at what cost.

use ack_batch_api::annotations::REFRESH;
use serde_json::{Value, json};

use crate::diff::{Change, Diff};
use crate::update::{FIXED, Rule, spell_out};
use crate::{Effect, Observed, Update, short_name};

const MANAGED_INSTANCES: &str = "ECS_MANAGED_INSTANCES";

fn capacity_type(observed: &Observed) -> &str {
    observed.spec["computeResources"]["type"]
        .as_str()
        .unwrap_or_default()
}

pub(super) fn is_fargate(observed: &Observed) -> bool {
    capacity_type(observed).starts_with("FARGATE")
}

/// Whether Batch starts the environment's instances from an image that a refresh can renew.
pub fn has_images(observed: &Observed) -> bool {
    matches!(capacity_type(observed), "EC2" | "SPOT")
}

fn is_service_linked(role: &Value) -> bool {
    role.as_str()
        .is_none_or(|role| role.is_empty() || short_name(role) == "AWSServiceRoleForBatch")
}

/// Why AWS would refuse to replace this environment's instances, if it would.
pub(super) fn why_not_replaceable(observed: &Observed) -> Option<&'static str> {
    let strategy = observed.spec["computeResources"]["allocationStrategy"].as_str();
    if is_fargate(observed) || capacity_type(observed) == MANAGED_INSTANCES {
        Some("AWS does not change it for this type of capacity")
    } else if matches!(strategy, None | Some("BEST_FIT")) {
        Some("AWS does not replace the instances of a BEST_FIT environment")
    } else if !is_service_linked(&observed.spec["serviceRole"]) {
        Some("AWS replaces instances only under the AWSServiceRoleForBatch role")
    } else {
        None
    }
}

fn rule(observed: &Observed, change: &Change) -> Rule {
    match change.path.fields()[..] {
        ["state"] => Rule::cleared_by(json!("ENABLED")),
        ["updatePolicy", ..] => Rule::cleared_by(json!({})),
        ["serviceRole"] => service_role(change),
        // An entry without its one field is no valid request.
        ["eksConfiguration", "accessEntry", ..] if change.to.is_none() => FIXED,
        ["unmanagedvCPUs" | "context" | "ecsSettings", ..]
        | ["eksConfiguration", "accessEntry", ..] => Rule::IN_PLACE,
        ["computeResources", field, ..] => resources(observed, field, change),
        [REFRESH] => replacing(observed, None),
        _ => FIXED,
    }
}

/// The differences that AWS cannot remove from this environment, or only by replacing its instances.
pub fn needs_successor<'a>(observed: &Observed, update: &'a Update) -> Vec<&'a Change> {
    let needs_one = |change: &&Change| match (&change.path.fields()[..], rule(observed, change)) {
        // A successor would have the same again.
        (["type"], _) if change.to.is_none() => observed.spec["type"] != "MANAGED",
        (["eksConfiguration", "accessEntry", ..], _) => false,
        (_, Rule::Send { effect, .. }) => effect == Effect::ReplacesInstances,
        (_, Rule::Never(_)) => true,
    };
    update.differences().filter(needs_one).collect()
}

/// A refresh comes as a change whose path is the annotation's key.
pub(super) fn plan(observed: &Observed, spec: &Value, diff: Diff) -> Update {
    let open = ["computeResources", "eksConfiguration"];
    let mut update = Update::of_members(diff, &open, |_, change| rule(observed, change));
    defer_scaling(observed, &mut update);
    let request = &mut update.request;
    let policy = json!({"terminateJobsOnUpdate": false, "jobExecutionTimeoutMinutes": 30});
    spell_out(request, "updatePolicy", policy);
    // GovCloud refuses an update that holds nothing else.
    if request
        .as_object()
        .is_some_and(|members| members.keys().eq(["updatePolicy"]))
    {
        request["state"] = observed.spec["state"].clone();
    }
    if let Some(resources) = request.get_mut("computeResources") {
        spell_out(
            resources,
            "scalingPolicy",
            json!({"minScaleDownDelayMinutes": 0}),
        );
    }
    if update.effect == Effect::ReplacesInstances {
        // Any update that replaces instances resolves the launch template's version again.
        let latest = "updateToLatestImageVersion";
        let refresh = request.as_object_mut().and_then(|it| it.remove(REFRESH));
        let stated = spec["computeResources"][latest].clone();
        request["computeResources"][latest] = refresh.map_or(stated, |_| true.into());
    }
    update
}

/// One of AWS's pages says that a call with a scaling setting and any other replaces instances. The
/// others go first, since AWS is likelier to refuse them, and then nothing has changed.
fn defer_scaling(observed: &Observed, update: &mut Update) {
    let is_scaling = |field: &str| match field {
        "minvCPUs" | "maxvCPUs" | "scalingPolicy" => true,
        "subnets" | "securityGroupIDs" => is_fargate(observed),
        _ => false,
    };
    let scales = |change: &mut Change| matches!(change.path.fields()[..], ["computeResources", field, ..] if is_scaling(field));
    if update.changes.iter_mut().all(scales) {
        return;
    }
    update.deferred = update.changes.extract_if(.., scales).collect();
    if let Value::Object(request) = &mut update.request
        && let Some(Value::Object(resources)) = request.get_mut("computeResources")
    {
        resources.retain(|field, _| !is_scaling(field));
        if resources.is_empty() {
            request.remove("computeResources");
        }
    }
}

fn service_role(change: &Change) -> Rule {
    let linked = |role: &Option<Value>| role.as_ref().is_none_or(is_service_linked);
    if linked(&change.from) == linked(&change.to) {
        Rule::IN_PLACE
    } else {
        Rule::Never("AWS does not switch between its service-linked role and another")
    }
}

fn resources(observed: &Observed, field: &str, change: &Change) -> Rule {
    let to = change.to.as_ref().and_then(Value::as_str);
    let cleared = match field {
        "minvCPUs" | "maxvCPUs" | "capacityTags" => return Rule::IN_PLACE,
        "scalingPolicy" => return Rule::cleared_by(json!({})),
        "managedInstancesProvider" => {
            let fixed = matches!(
                change.path.last_field(),
                "capacityOptionType" | "fipsEnabled"
            );
            return if fixed { FIXED } else { Rule::IN_PLACE };
        }
        "subnets" | "securityGroupIDs" if is_fargate(observed) => return Rule::IN_PLACE,
        "spotIAMFleetRole" => return FIXED,
        "type" if !matches!(to, Some("EC2" | "SPOT")) => {
            return Rule::Never("AWS switches only between EC2 and SPOT");
        }
        "allocationStrategy" if to == Some("BEST_FIT") => {
            return Rule::Never("AWS does not go back to BEST_FIT");
        }
        "ec2KeyPair" | "imageID" | "placementGroup" => Some(json!("")),
        "subnets" | "securityGroupIDs" => Some(json!([])),
        "launchTemplate" => Some(json!({"launchTemplateID": ""})),
        _ => None,
    };
    replacing(observed, cleared)
}

fn replacing(observed: &Observed, cleared: Option<Value>) -> Rule {
    match why_not_replaceable(observed) {
        Some(why) => Rule::Never(why),
        None => Rule::Send {
            effect: Effect::ReplacesInstances,
            cleared,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::{FieldOwnership, compare, owned_fields};

    /// Plans an edit to `computeResources`, in an environment that was adopted whole.
    fn edit(resources: &Value, field: &str, value: Option<Value>) -> Update {
        let observed = Observed {
            spec: json!({"state": "ENABLED", "computeResources": resources}),
            ..Observed::default()
        };
        let mut spec = observed.spec.clone();
        let members = spec["computeResources"].as_object_mut().unwrap();
        members.remove(field);
        members.extend(value.map(|value| (field.to_owned(), value)));
        let owned = owned_fields(&observed.spec);
        plan(
            &observed,
            &spec,
            compare(&observed.spec, &spec, &FieldOwnership::new(&owned, [])),
        )
    }

    fn progressive() -> Value {
        json!({
            "type": "EC2", "allocationStrategy": "BEST_FIT_PROGRESSIVE", "subnets": ["a"],
            "ec2KeyPair": "ops", "instanceRole": "node",
        })
    }

    #[test]
    fn a_subnet_costs_what_the_environment_makes_it_cost() {
        let subnets = || Some(json!(["b"]));
        let fargate = edit(
            &json!({"type": "FARGATE", "subnets": ["a"]}),
            "subnets",
            subnets(),
        );
        assert_eq!(fargate.effect, Effect::InPlace);
        assert_eq!(
            fargate.request,
            json!({"computeResources": {"subnets": ["b"]}})
        );
        assert_eq!(
            edit(&progressive(), "subnets", subnets()).effect,
            Effect::ReplacesInstances
        );
        let best_fit = edit(
            &json!({"type": "EC2", "subnets": ["a"]}),
            "subnets",
            subnets(),
        );
        assert!(best_fit.changes.is_empty() && best_fit.refused[0].1.contains("BEST_FIT"));
    }

    #[test]
    fn scaling_settings_go_in_a_call_of_their_own() {
        let observed = Observed {
            spec: json!({"state": "ENABLED", "computeResources": progressive()}),
            ..Observed::default()
        };
        let scaling = json!({"minvCPUs": 1, "scalingPolicy": {"minScaleDownDelayMinutes": 20}});
        let with_subnets = json!({"maxvCPUs": 8, "subnets": ["b"]});
        let subnets = json!({"subnets": ["b"], "updateToLatestImageVersion": null});
        for (spec, request, deferred) in [
            (
                json!({"computeResources": scaling}),
                json!({"computeResources": scaling}),
                0,
            ),
            (
                json!({"computeResources": scaling, "state": "disabled"}),
                json!({"state": "DISABLED"}),
                2,
            ),
            (
                json!({"computeResources": with_subnets}),
                json!({"computeResources": subnets}),
                1,
            ),
        ] {
            let diff = compare(&observed.spec, &spec, &FieldOwnership::default());
            let update = plan(&observed, &spec, diff);
            assert_eq!((update.request, update.deferred.len()), (request, deferred));
        }
    }

    #[test]
    fn only_what_instances_are_made_of_needs_a_successor() {
        let best_fit = json!({"type": "EC2", "subnets": ["a"], "minvCPUs": 1, "ec2KeyPair": "ops"});
        let fargate = json!({"type": "FARGATE", "subnets": ["a"]});
        for (resources, field, value, expected) in [
            (&progressive(), "subnets", Some(json!(["b"])), true),
            (&progressive(), "instanceRole", None, true),
            (&progressive(), "maxvCPUs", Some(json!(8)), false),
            (&best_fit, "subnets", Some(json!(["b"])), true),
            (&best_fit, "ec2KeyPair", None, true),
            (&best_fit, "minvCPUs", None, false),
            (&fargate, "subnets", Some(json!(["b"])), false),
            (&fargate, "type", Some(json!("FARGATE_SPOT")), true),
        ] {
            let observed = Observed {
                spec: json!({"computeResources": resources}),
                ..Observed::default()
            };
            let update = edit(resources, field, value);
            let needs_one = !needs_successor(&observed, &update).is_empty();
            assert_eq!(needs_one, expected, "{field} of {resources}");
        }
    }

    #[test]
    fn a_removed_field_is_cleared_where_aws_can() {
        let cleared = edit(&progressive(), "ec2KeyPair", None);
        assert_eq!(cleared.request["computeResources"]["ec2KeyPair"], "");
        let kept = edit(&progressive(), "instanceRole", None);
        assert!(kept.changes.is_empty() && kept.refused.is_empty());
        assert_eq!(
            kept.uncleared[0].path.to_string(),
            "computeResources.instanceRole"
        );
    }
}
