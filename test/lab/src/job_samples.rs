//! What `config/jobs` and the guide to running jobs expect of AWS.

use batch_sim::{Scope, fixtures};

pub fn seed_for_job_samples(aws: &Scope) {
    let name = "analytics";
    aws.create("CreateComputeEnvironment", fixtures::ec2_environment(name));
    aws.create("CreateJobQueue", fixtures::queue(name, name));
    for name in ["report", "migrate"] {
        let definition = fixtures::container_definition(name);
        aws.create("RegisterJobDefinition", definition);
    }
}
