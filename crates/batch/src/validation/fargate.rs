//! The sizes in which Fargate runs a task.

use serde_json::Value;

use super::{Problems, items};
use crate::diff::Path;

/// For each number of vCPUs, its memory in GiB: the least, the most and the step, or a list.
const SIZES: [(f64, Memory); 8] = [
    (0.25, Memory::Listed([0.5, 1.0, 2.0])),
    (0.5, Memory::Steps(1, 4, 1)),
    (1.0, Memory::Steps(2, 8, 1)),
    (2.0, Memory::Steps(4, 16, 1)),
    (4.0, Memory::Steps(8, 30, 1)),
    (8.0, Memory::Steps(16, 60, 4)),
    (16.0, Memory::Steps(32, 120, 8)),
    (32.0, Memory::Listed([60.0, 120.0, 244.0])),
];

enum Memory {
    Steps(u32, u32, usize),
    Listed([f64; 3]),
}

impl Memory {
    fn mebibytes(&self) -> Vec<f64> {
        let gibibytes: Vec<_> = match *self {
            Self::Steps(least, most, step) => (least..=most).step_by(step).map(f64::from).collect(),
            Self::Listed(all) => all.into(),
        };
        gibibytes.into_iter().map(|it| it * 1024.0).collect()
    }
}

pub(super) fn is_platform_of(definition: &Value) -> bool {
    let platform = definition["platformCapabilities"][0].as_str();
    platform.is_some_and(|it| it.eq_ignore_ascii_case("FARGATE"))
}

/// The amount of a resource that a container asks for, as it is written.
pub(super) fn requirement<'a>(container: &'a Value, r#type: &str) -> Option<&'a str> {
    let is_it = |it: &&Value| {
        it["type"]
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case(r#type))
    };
    items(&container["resourceRequirements"])
        .iter()
        .find(is_it)?["value"]
        .as_str()
}

/// Checks the size of a task with one container. Of `layers`, the first to give an amount counts.
pub(super) fn check_size(path: &Path, layers: &[&Value], problems: &mut Problems) {
    let amount = |r#type| {
        let text = layers.iter().find_map(|it| requirement(it, r#type))?;
        text.trim().parse::<f64>().ok()
    };
    let (Some(vcpus), Some(memory)) = (amount("VCPU"), amount("MEMORY")) else {
        return;
    };
    let listed = |all: &[f64]| {
        all.iter()
            .map(f64::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let size = SIZES.iter().find(|(it, _)| it.total_cmp(&vcpus).is_eq());
    let choice = match size.map(|(_, it)| it.mebibytes()) {
        None => format!("VCPU may be {}", listed(&SIZES.map(|(it, _)| it))),
        Some(all) if all.contains(&memory) => return,
        Some(all) => format!("with that VCPU, MEMORY may be {}", listed(&all)),
    };
    let clause = format!(
        "asks for {vcpus} vCPUs and {memory} MiB, which is no size of Fargate's ({choice})"
    );
    problems.add(&path.field("resourceRequirements"), &clause);
}
