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
        Self::with_modules(aws_url, configuration, &[]).await
    }

    /// Each module is a name, which is also its folder, and its configuration.
    pub async fn with_modules(
        aws_url: &str,
        configuration: &str,
        modules: &[(&str, &str)],
    ) -> Self {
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
        terraform.configure("", configuration);
        fs::write(terraform.folder().join("provider.tf"), provider).expect("a new file");
        for (module, configuration) in modules {
            terraform.configure(module, configuration);
        }
        // With this flag, Terraform asks no registry.
        let plugins = format!("-plugin-dir={}/plugins", terraform.prefix.display());
        terraform.run(&["init", &plugins]).await.succeeded();
        terraform
    }

    /// The working folder. Its parent is the test's own too.
    pub fn folder(&self) -> PathBuf {
        self.dir.path().join("infrastructure")
    }

    /// Replaces all of a module but the provider. The root module has no name.
    pub fn configure(&self, module: &str, configuration: &str) {
        let folder = self.folder().join(module);
        fs::create_dir_all(&folder).expect("a writable folder");
        fs::write(folder.join("main.tf"), configuration).expect("a writable folder");
    }

    /// What a shell needs to run `terraform`.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            (
                "PATH",
                format!("{}/bin:/usr/bin:/bin", self.prefix.display()),
            ),
            ("CHECKPOINT_DISABLE", "1".to_owned()),
            ("TF_CLI_ARGS", "-no-color".to_owned()),
            ("TF_INPUT", "0".to_owned()),
        ]
    }

    pub async fn run(&self, args: &[&str]) -> Output {
        let invocation = Invocation {
            program: &self.prefix.join("bin/terraform"),
            args,
            environment: &self.environment(),
            // The provider sleeps before it first looks at what it has created.
            limit: Duration::from_mins(10),
        };
        invocation.run(&self.folder(), b"").await
    }
}
