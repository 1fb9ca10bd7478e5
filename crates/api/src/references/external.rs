//! References to the objects of other ACK controllers, such as `subnetRefs`.

use std::fmt;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reference, Referent, members, path_of};
use crate::SHARED_GROUP;
use crate::conditions::{SYNCED, TERMINAL};

const ARN: &str = "/ackResourceMetadata/arn";

/// A kind of another ACK controller. All are namespaced, and served at `v1alpha1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternalKind {
    pub service: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    /// A JSON pointer to the value in its status.
    value: &'static str,
}

/// A field that holds a reference or a list of them, and the field beside it that it stands for.
#[derive(Debug, PartialEq, Eq)]
pub struct ExternalField {
    pub reference: &'static str,
    pub literal: &'static str,
    pub target: ExternalKind,
    /// The structure that the row is for, if it is not for all that have the reference.
    holder: &'static str,
}

macro_rules! table {
    ($($($holder:literal)? $reference:ident $literal:ident $service:ident $name:ident $plural:ident $value:expr;)*) => {
        &[$(ExternalField {
            reference: stringify!($reference),
            literal: stringify!($literal),
            holder: concat!($($holder)?),
            target: ExternalKind {
                service: stringify!($service),
                name: stringify!($name),
                plural: stringify!($plural),
                value: $value,
            },
        },)*]
    };
}

/// The first row that fits counts.
pub const FIELDS: &[ExternalField] = table! {
    subnetRefs          subnets          ec2 Subnet          subnets          "/subnetID";
    "networkConfiguration"
    securityGroupRefs   securityGroups   ec2 SecurityGroup   securitygroups   "/id";
    securityGroupRefs   securityGroupIDs ec2 SecurityGroup   securitygroups   "/id";
    launchTemplateRef   launchTemplateID ec2 LaunchTemplate  launchtemplates  "/id";
    instanceRoleRef     instanceRole     iam InstanceProfile instanceprofiles ARN;
    serviceRoleRef      serviceRole      iam Role            roles            ARN;
    spotIAMFleetRoleRef spotIAMFleetRole iam Role            roles            ARN;
    jobRoleRef          jobRoleARN       iam Role            roles            ARN;
    executionRoleRef    executionRoleARN iam Role            roles            ARN;
    taskRoleRef         taskRoleARN      iam Role            roles            ARN;
    eksClusterRef       eksClusterARN    eks Cluster         clusters         ARN;
    fileSystemRef       fileSystemID     efs FileSystem      filesystems      "/fileSystemID";
    accessPointRef      accessPointID    efs AccessPoint     accesspoints     "/accessPointID";
};

/// All that a reference needs of its target, and so all that is cached of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, Deserialize)]
pub struct ExternalStatus {
    pub value: Option<String>,
    /// It is synced and not Terminal, which is what ACK's own references ask.
    pub healthy: bool,
    pub account: Option<String>,
    pub region: Option<String>,
}

impl ExternalKind {
    pub fn find(group: &str, name: &str) -> Option<Self> {
        let mut all = FIELDS.iter().map(|field| field.target);
        all.find(|kind| kind.name == name && kind.group() == group)
    }

    pub fn group(self) -> String {
        format!("{}.{SHARED_GROUP}", self.service)
    }

    /// A role belongs to an account, in every region. The rest belong to a region, and can be
    /// shared between accounts.
    pub fn is_global(self) -> bool {
        self.service == "iam"
    }

    pub fn read(self, status: &Value) -> ExternalStatus {
        let text = |pointer| {
            let text = status.pointer(pointer)?.as_str();
            text.filter(|it| !it.is_empty()).map(str::to_owned)
        };
        let holds = |name| {
            let mut all = status["conditions"].as_array().into_iter().flatten();
            all.any(|it| it["type"] == name && it["status"] == "True")
        };
        ExternalStatus {
            value: text(self.value),
            healthy: holds(SYNCED) && !holds(TERMINAL),
            account: text("/ackResourceMetadata/ownerAccountID"),
            region: text("/ackResourceMetadata/region"),
        }
    }
}

impl fmt::Display for ExternalKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.name, self.group())
    }
}

/// A reference in a spec, or an item of a list of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalLink {
    pub field: &'static ExternalField,
    pub to: Referent,
    /// A JSON pointer to the structure that holds the reference.
    holder: String,
    is_listed: bool,
}

impl ExternalLink {
    /// Puts the target's ARN or ID in the reference's place, in a copy of the spec. The items of a
    /// list must come in their order.
    pub fn resolve(&self, spec: &mut Value, value: &str) {
        let Some(Value::Object(holder)) = spec.pointer_mut(&self.holder) else {
            return;
        };
        if holder.remove(self.field.reference).is_some() {
            holder.remove(self.field.literal);
            // The other way to name a template, which AWS refuses beside its ID.
            holder.remove("launchTemplateName");
        }
        let empty = if self.is_listed { json!([]) } else { json!("") };
        match holder.entry(self.field.literal).or_insert(empty) {
            Value::Array(all) if all.iter().any(|it| it == value) => {}
            Value::Array(all) => all.push(value.into()),
            one => *one = value.into(),
        }
    }

    /// Where the reference is, such as `spec.computeResources.subnetRefs`.
    pub fn path(&self) -> String {
        path_of(&self.holder, self.field.reference)
    }

    /// A JSON pointer to the field that it stands for.
    pub fn literal_pointer(&self) -> String {
        format!("{}/{}", self.holder, self.field.literal)
    }

    /// What takes the place of a value that is not known. It is never sent to AWS.
    pub fn stand_in(&self) -> String {
        format!("({} {})", self.field.target.name, self.to.name)
    }
}

/// Every such reference in a spec.
pub fn external_links(spec: &Value) -> Vec<ExternalLink> {
    let mut found = Vec::new();
    members(spec, "", &mut |holder, key, member| {
        let fits = |it: &&ExternalField| it.reference == key && holder.ends_with(it.holder);
        let Some(field) = FIELDS.iter().find(fits) else {
            return;
        };
        let items = member.as_array();
        let all = items.map_or(std::slice::from_ref(member), Vec::as_slice);
        let all = all.iter().filter_map(|it| Reference::deserialize(it).ok());
        found.extend(all.map(|reference| ExternalLink {
            field,
            to: reference.from,
            holder: holder.to_owned(),
            is_listed: items.is_some(),
        }));
    });
    found
}

/// Takes out the lists of references that are empty, which say nothing.
pub fn drop_empty_lists(spec: &mut Value) {
    let mut empty = Vec::new();
    members(spec, "", &mut |holder, key, member| {
        if *member == json!([]) && FIELDS.iter().any(|it| it.reference == key) {
            empty.push((holder.to_owned(), key.to_owned()));
        }
    });
    for (holder, key) in empty {
        if let Some(Value::Object(holder)) = spec.pointer_mut(&holder) {
            holder.remove(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn references_win_over_every_literal_beside_them() {
        let to = |name| json!({"from": {"name": name}});
        let network =
            json!({"securityGroupRefs": [to("g")], "subnets": ["kept"], "subnetRefs": []});
        let mut spec = json!({"computeResources": {
            "subnets": ["old"],
            "subnetRefs": [to("a"), to("b"), to("a")],
            "securityGroupRefs": [to("g")],
            "launchTemplate": {"launchTemplateName": "old", "launchTemplateRef": to("t"), "version": "2"},
            "managedInstancesProvider": {"instanceLaunchTemplate": {"networkConfiguration": network}},
            "tags": {"subnetRefs": "only a tag"},
        }});
        drop_empty_lists(&mut spec);
        for link in external_links(&spec) {
            link.resolve(&mut spec, &link.to.name);
        }
        let network = json!({"securityGroups": ["g"], "subnets": ["kept"]});
        let expected = json!({"computeResources": {
            "subnets": ["a", "b"],
            "securityGroupIDs": ["g"],
            "launchTemplate": {"launchTemplateID": "t", "version": "2"},
            "managedInstancesProvider": {"instanceLaunchTemplate": {"networkConfiguration": network}},
            "tags": {"subnetRefs": "only a tag"},
        }});
        assert_eq!(spec, expected);
    }

    #[test]
    fn each_literal_has_its_reference_beside_it_and_no_reference_stands_alone() {
        let mut due = Kind::ALL.map(Kind::spec_schema).to_vec();
        let mut pairs = 0;
        while let Some(schema) = due.pop() {
            let schema = schema.get("items").unwrap_or(schema);
            let Some(fields) = schema["properties"].as_object() else {
                continue;
            };
            let has = |field: &str| fields.contains_key(field);
            for field in FIELDS {
                let mut rows = FIELDS.iter().filter(|it| it.reference == field.reference);
                assert_eq!(has(field.reference), rows.any(|it| has(it.literal)));
                pairs += usize::from(has(field.literal));
            }
            due.extend(fields.values());
        }
        assert_eq!(pairs, 26);
    }

    #[test]
    fn a_target_is_healthy_as_ack_has_it() {
        let condition = |name, status| json!({"type": name, "status": status});
        for (conditions, expected) in [
            (json!(null), false),
            (json!([condition(SYNCED, "Unknown")]), false),
            (json!([condition(SYNCED, "True")]), true),
            (
                json!([condition(SYNCED, "True"), condition(TERMINAL, "False")]),
                true,
            ),
            (
                json!([condition(SYNCED, "True"), condition(TERMINAL, "True")]),
                false,
            ),
        ] {
            let status = FIELDS[0]
                .target
                .read(&json!({"conditions": conditions, "subnetID": ""}));
            assert_eq!((status.healthy, status.value), (expected, None));
        }
    }
}
