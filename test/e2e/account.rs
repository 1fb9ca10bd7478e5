//! An account to migrate, for the tests of export, plan and Argo CD.

use batch_sim::{Options, Simulator, fixtures};
use lab::Cli;
use serde_json::{Value, json};

use crate::world::{BINARY, last_segment};

pub struct Estate {
    pub aws: Simulator,
    /// The ARNs of two jobs that have succeeded, of which the second depends on the first.
    pub jobs: [String; 2],
}

impl Estate {
    /// How many objects an export has, jobs aside.
    pub const OBJECTS: usize = 9;

    pub async fn start() -> Self {
        Self::start_with(Options::default()).await
    }

    pub async fn start_with(options: Options) -> Self {
        let aws = Simulator::start_with(options).await.unwrap();
        let tagged = |mut request: Value| {
            request["tags"] = json!({"team": "genomics", "stage": "prod"});
            request
        };
        aws.create(
            "CreateComputeEnvironment",
            tagged(fixtures::ec2_environment("pool")),
        );
        aws.create(
            "CreateComputeEnvironment",
            fixtures::best_fit_environment("legacy"),
        );
        let policy = aws.create(
            "CreateSchedulingPolicy",
            fixtures::fair_share_policy("shares"),
        );
        aws.create("CreateJobQueue", tagged(fixtures::queue("main", "pool")));
        aws.create(
            "CreateJobQueue",
            fixtures::fair_share_queue("Fair_Share", "legacy", &policy),
        );
        for seconds in [600, 1200] {
            let mut align = tagged(fixtures::container_definition("align"));
            align["timeout"] = json!({"attemptDurationSeconds": seconds});
            aws.create("RegisterJobDefinition", align);
        }
        for definition in [
            fixtures::ecs_definition("task"),
            fixtures::eks_definition("pod"),
            fixtures::multi_node_definition("mpi"),
        ] {
            aws.create("RegisterJobDefinition", definition);
        }
        let first = aws.create("SubmitJob", fixtures::job("First_Run", "main", "align:1"));
        let mut second = fixtures::job("second", "main", "align");
        second["dependsOn"] = json!([{"jobId": last_segment(&first)}]);
        let jobs = [first, aws.create("SubmitJob", second)];
        for job in &jobs {
            aws.finish_job(job, 0);
        }
        Self { aws, jobs }
    }

    pub fn cli(&self) -> Cli {
        Cli::new(BINARY, &self.aws.url())
    }

    /// What `ack-batch export` prints.
    pub async fn export(&self, flags: &[&str]) -> String {
        self.cli()
            .run(&[&["export"], flags].concat())
            .await
            .succeeded()
    }

    /// The operations that wrote to AWS, or tried to.
    pub fn writes(&self) -> Vec<String> {
        let writes = self.aws.writes().into_iter();
        writes.map(|request| request.operation).collect()
    }
}
