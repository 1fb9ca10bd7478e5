use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use crate::REGION;
use crate::process::temp_dir;
use crate::tools::{Invocation, Output};

/// A working folder whose AWS provider comes from disk, and talks to one stand-in for AWS.
pub struct Terraform {
    prefix: PathBuf,
    dir: TempDir,
}

impl Terraform {
    pub async fn init(aws_url: &str, configuration: &str) -> Self {
        let terraform = Self {
            prefix: super::installed("terraform", "test-terraform"),
            dir: temp_dir("terraform"),
        };
        let provider = format!(
            r#"provider "aws" {{
                 region                  = "{REGION}"
                 skip_metadata_api_check = true
                 endpoints {{
                   batch = "{aws_url}"
                   iam   = "{aws_url}"
                   sts   = "{aws_url}"
                 }}
               }}"#
        );
        fs::write(terraform.dir.path().join("provider.tf"), provider).expect("a new file");
        terraform.configure(configuration);
        // With this flag, Terraform asks no registry.
        let plugins = format!("-plugin-dir={}/plugins", terraform.prefix.display());
        terraform.run(&["init", &plugins]).await.succeeded();
        terraform
    }

    /// Replaces all but the provider.
    pub fn configure(&self, configuration: &str) {
        fs::write(self.dir.path().join("main.tf"), configuration).expect("a writable folder");
    }

    pub async fn run(&self, args: &[&str]) -> Output {
        let invocation = Invocation {
            program: &self.prefix.join("bin/terraform"),
            args,
            environment: &[
                ("CHECKPOINT_DISABLE", "1".to_owned()),
                ("TF_CLI_ARGS", "-no-color".to_owned()),
                ("TF_INPUT", "0".to_owned()),
            ],
            // The provider sleeps before it first looks at what it has created.
            limit: Duration::from_mins(10),
        };
        invocation.run(self.dir.path(), b"").await
    }
}
