use serde_json::Value;

use super::rules;

/// Sorts the lists whose order means nothing, and that AWS may return in any.
pub fn sort_unordered(spec: &mut Value) {
    let Value::Object(members) = spec else {
        return;
    };
    let sets: Vec<_> = members
        .keys()
        .map(|field| rules::is_set(field, members))
        .collect();
    for ((field, member), is_set) in members.iter_mut().zip(sets) {
        let Value::Array(list) = member else {
            sort_unordered(member);
            continue;
        };
        list.iter_mut().for_each(sort_unordered);
        let items = rules::items(field);
        if is_set || (!items.ordered && !items.keys.is_empty()) {
            list.sort_by_cached_key(|item| {
                (item["order"].as_i64(), items.key(item), item.to_string())
            });
        }
    }
}
