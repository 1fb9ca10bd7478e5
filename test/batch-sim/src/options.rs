use std::time::Duration;

/// How a simulator behaves. The default is strict and hostile.
#[derive(Clone, Debug)]
#[allow(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Options {
    /// Seeds IDs, shuffling and the chance of faults.
    pub seed: u64,
    /// How long CREATING, UPDATING and DELETING last, and how long a DELETED record lingers. A queue's
    /// link to a former environment lingers twice as long.
    pub transition_time: Duration,
    /// Real time added to every HTTP request, half before it is applied and half after.
    pub latency: Duration,
    /// How long credentials from STS last, in real time.
    pub credential_lifetime: Duration,
    /// How long a new job definition revision is missing from DescribeJobDefinitions.
    pub definition_read_lag: Duration,
    /// How long a finished job stays visible.
    pub job_retention: Duration,
    /// The most items on a page, where that is less than AWS's own limit. It also holds when
    /// environments or queues are described by name.
    pub page_size: usize,
    /// The order in which job definitions are listed.
    pub definition_order: DefinitionOrder,
    /// Add AWS's defaults and empty collections, drop empty variables and lower-case exit actions.
    pub reshape: bool,
    /// Reorder, on every read, each list whose order AWS does not promise.
    pub shuffle: bool,
    /// Move `desiredvCpus` on every read, as a busy environment does.
    pub move_desired_vcpus: bool,
    /// Enforce the quotas on resource counts, request sizes and submissions per second.
    pub enforce_quotas: bool,
    /// Throttle HTTP requests to Batch beyond this many a second in one account and region.
    pub requests_per_second: Option<u32>,
    /// Refuse fields that do not go together, and values outside their enum or range. Without it,
    /// a request that sets every field at once is stored and echoed; types, required members,
    /// names, references and states are still checked.
    pub check_combinations: bool,
    /// Put every refusal in words that no client can know, even those whose text is AWS's.
    pub reword_all: bool,
    /// What AWS does where nobody has written it down.
    pub quirks: Quirks,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 1,
            transition_time: Duration::from_millis(100),
            latency: Duration::ZERO,
            credential_lifetime: Duration::from_hours(1),
            definition_read_lag: Duration::ZERO,
            job_retention: Duration::from_hours(7 * 24),
            page_size: 1000,
            definition_order: DefinitionOrder::Shuffled,
            reshape: true,
            shuffle: true,
            move_desired_vcpus: false,
            enforce_quotas: true,
            requests_per_second: None,
            check_combinations: true,
            reword_all: false,
            quirks: Quirks::default(),
        }
    }
}

/// The order of job definitions across the pages of a listing. AWS promises none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionOrder {
    /// By name, then from the highest revision down.
    NewestFirst,
    /// By name, then from revision 1 up.
    OldestFirst,
    /// An arbitrary order that depends on the seed.
    Shuffled,
}

/// Behaviour for which there is no source. Every switch is off by default, which is the likelier
/// reading; code that is right for AWS must work either way.
#[derive(Clone, Debug, Default)]
#[allow(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Quirks {
    /// Every refusal whose wording is unverified is put in words that no client can know.
    pub other_wording: bool,
    /// A duplicate name is answered with HTTP 409 rather than 400, as a policy's always is.
    pub duplicates_are_conflicts: bool,
    /// Deleting what does not exist succeeds, as it always does for a policy or a revision.
    pub deleting_missing_succeeds: bool,
    /// Tag calls on an ARN that does not exist succeed, and do nothing.
    pub tagging_missing_succeeds: bool,
    /// Tags with characters outside the set that all AWS services accept are refused.
    pub refuse_unportable_tags: bool,
    /// A `serviceRole` given by name comes back as that name, not as an ARN.
    pub service_role_as_given: bool,
    /// The default image type is Amazon Linux 2 rather than 2023.
    pub older_default_image: bool,
    /// Changing `managedInstancesProvider` or `capacityTags` is an infrastructure update.
    pub newer_fields_are_infrastructure: bool,
    /// An update that has a scaling setting and any other is an infrastructure update.
    pub mixed_updates_are_infrastructure: bool,
    /// An update with only `updatePolicy` is refused everywhere, not only in GovCloud.
    pub refuse_lone_update_policy: bool,
    /// A new queue passes through UPDATING on its way to VALID.
    pub new_queues_pass_through_updating: bool,
    /// An empty `jobStateTimeLimitActions` in an update leaves the actions as they are.
    pub empty_time_limit_actions_ignored: bool,
    /// UpdateSchedulingPolicy merges into the policy rather than replacing it.
    pub policy_updates_merge: bool,
    /// Defaults of scheduling policies, consumable resources, service environments and quota
    /// shares are not echoed.
    pub omit_documented_defaults: bool,
    /// `evaluateOnExit` actions come back as sent, not in lower case.
    pub keep_action_case: bool,
    /// A whole number of vCPUs is rewritten: `"1"` comes back as `"1.0"`.
    pub decimal_vcpus: bool,
    /// An INVALID environment has no `uuid` and no `ecsClusterArn`, as some recordings show.
    pub invalid_environments_lack_ids: bool,
    /// A job that has not started has `startedAt: 0`, as some recordings show.
    pub unstarted_jobs_start_at_zero: bool,
    /// DescribeJobs finds jobs by ARN too.
    pub describe_jobs_takes_arns: bool,
    /// DescribeJobs shows an extra `resourceArn` tag.
    pub jobs_carry_arn_tag: bool,
    /// Cancelling a single job that does not exist is refused.
    pub stopping_missing_job_fails: bool,
    /// A new job is missing from listings for one `transition_time`.
    pub job_listings_lag: bool,
    /// Job summaries lack `jobDefinition`.
    pub summaries_omit_definition: bool,
    /// A finished service job stays for a day at most.
    pub service_jobs_expire_early: bool,
    /// SubmitServiceJob forgets a client token after a minute.
    pub service_job_tokens_expire: bool,
    /// A consumable resource's name may hold any character but `/` and `:`.
    pub free_consumable_names: bool,
    /// Creating a consumable resource that exists succeeds, and changes nothing.
    pub duplicate_consumables_succeed: bool,
    /// A consumable resource can be deleted while jobs that have not started ask for it.
    pub consumables_deletable_in_use: bool,
    /// What jobs take of a NON_REPLENISHABLE resource lowers `totalQuantity`, rather than staying
    /// in `inUseQuantity`.
    pub consumption_lowers_total: bool,
}

impl Quirks {
    /// Every switch set the other way.
    pub fn opposite() -> Self {
        Self {
            other_wording: true,
            duplicates_are_conflicts: true,
            deleting_missing_succeeds: true,
            tagging_missing_succeeds: true,
            refuse_unportable_tags: true,
            service_role_as_given: true,
            older_default_image: true,
            newer_fields_are_infrastructure: true,
            mixed_updates_are_infrastructure: true,
            refuse_lone_update_policy: true,
            new_queues_pass_through_updating: true,
            empty_time_limit_actions_ignored: true,
            policy_updates_merge: true,
            omit_documented_defaults: true,
            keep_action_case: true,
            decimal_vcpus: true,
            invalid_environments_lack_ids: true,
            unstarted_jobs_start_at_zero: true,
            describe_jobs_takes_arns: true,
            jobs_carry_arn_tag: true,
            stopping_missing_job_fails: true,
            job_listings_lag: true,
            summaries_omit_definition: true,
            service_jobs_expire_early: true,
            service_job_tokens_expire: true,
            free_consumable_names: true,
            duplicate_consumables_succeed: true,
            consumables_deletable_in_use: true,
            consumption_lowers_total: true,
        }
    }
}
