VERSION := $(shell sed -n 's/^appVersion: "\(.*\)"/\1/p' helm/Chart.yaml)
IMAGE ?= ack-batch:$(VERSION)
CONTAINER_ENGINE ?= docker
# For the image's labels and the krew manifest. SOURCE_URL is the repository's.
LABELS = --build-arg=VERSION=$(VERSION) --build-arg=REVISION=$(shell git rev-parse HEAD 2>/dev/null) --build-arg=SOURCE=$(SOURCE_URL)

TOOLS := .tools/installed
SCRIPTS := .ci/run $(wildcard release/*.sh test/lab/*.sh)
# The end-to-end tests mostly wait, so more of them run at once than a small machine has cores.
TEST_THREADS := RUST_TEST_THREADS=$${RUST_TEST_THREADS:-6}
# Runs a test program, but not its build, where loopback is the whole network.
ISOLATED := --config 'target."cfg(unix)".runner = ["$(CURDIR)/test/lab/isolate.sh"]'

# Every build but the release's names --workspace, so that features unify and dependencies are built once.

.PHONY: help tools build test test-upgrade test-alerts test-argocd test-image test-terraform soak bench lint generate demo lab image dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: $(TOOLS) ## Install etcd, Kubernetes, Helm and moto into .tools/

$(TOOLS): test/lab/install-tools.sh
	@test/lab/install-tools.sh

.peers/%/installed: test/lab/install-peer.sh
	@test/lab/install-peer.sh $*

.peers/promtool/installed: test/lab/install-promtool.sh
	@test/lab/install-promtool.sh

# The working tree is built first, because the script copies its compiled dependencies.
.peers/release/installed: test/lab/build-release.sh
	cargo test --workspace --locked --test upgrade --no-run
	@test/lab/build-release.sh

build: ## Build the debug binaries
	cargo build --workspace --locked

test: tools ## Run every test but the next five; none reaches AWS or a cluster of yours
	$(TEST_THREADS) cargo test --workspace --locked

test-upgrade: tools .peers/release/installed ## Upgrade from the last release to the working tree
	cargo test --workspace --locked --test upgrade

test-alerts: tools .peers/promtool/installed ## Check the alert rules with promtool, and that they fire
	cargo test --workspace --locked --test alerts

test-argocd: tools .peers/argocd/installed ## Migrate a simulated estate with real Argo CD
	$(TEST_THREADS) cargo test --workspace --locked --test argocd $(ISOLATED)

test-image: tools .peers/podman/installed ## Build the image, or take IMAGE_ARCHIVE, and run it as the chart's pod
	$(if $(IMAGE_ARCHIVE),IMAGE_ARCHIVE="$(abspath $(IMAGE_ARCHIVE))") cargo test --workspace --locked --test image $(ISOLATED)

test-terraform: tools .peers/terraform/installed ## Take an estate over from real Terraform (a 1.3 GB install)
	cargo test --workspace --locked --test terraform $(ISOLATED)

soak: tools ## The model check and the fault run, at length; set SOAK_SEED for other steps
	MODEL_BOUND=$${MODEL_BOUND:-5} cargo test --workspace --locked --test model -- --nocapture
	SOAK_KILLS=$${SOAK_KILLS:-200} cargo test --workspace --locked --test e2e soak:: -- --nocapture

bench: tools .peers/terraform/installed ## Measure the release build; set BENCH to choose parts
	cargo build --workspace --locked --release --bin ack-batch --bin bench
	@test/lab/isolate.sh target/release/bench $(BENCH)

lint: tools ## Check formatting, Clippy, the scripts, the workflows, and licences
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --workspace --test upgrade --test alerts --test argocd --test image --test terraform --locked -- -D warnings
	.tools/bin/shellcheck $(SCRIPTS) test/lab/src/supervise.sh
	.tools/bin/actionlint -shellcheck .tools/bin/shellcheck .github/workflows/*.yaml config/github/*.yaml
	.tools/bin/cargo-deny --locked check licenses sources

generate: tools ## Rewrite the generated CRDs and kustomize manifests
	UPDATE_GENERATED=1 cargo test --workspace --test generated
	UPDATE_GENERATED=1 cargo test --workspace --test chart kustomize_is_in_step

demo: tools build ## Adopt a simulated AWS Batch estate into a local cluster, then clean up
	@target/debug/lab demo

lab: tools build ## The same, left running to explore with kubectl
	@target/debug/lab up

image: ## Build the container image with Docker or Podman; set IMAGE to name it
	$(CONTAINER_ENGINE) build --tag $(IMAGE) $(LABELS) .

dist: tools .peers/podman/installed ## Make a release's files in dist/, with no registry; set IMAGE to name the image
	cargo build --locked --release --package ack-batch
	rm -rf dist
	SOURCE_URL="$(SOURCE_URL)" release/dist.sh $${CARGO_TARGET_DIR:-target}/release/ack-batch $(IMAGE) dist $(LABELS)
