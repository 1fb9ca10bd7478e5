# Plans each pull request to a repository of manifests, comments, and fails on what needs a second look.
# Copy it to .github/workflows/, change the folder, namespace, region and cluster name, and set three variables:
#
#   ACK_BATCH_URL     where the archive of the binary is, as `make dist` makes it
#   ACK_BATCH_SHA256  its checksum
#   BATCH_PLAN_ROLE   a role with config/iam/read-only.json, which trusts GitHub's OIDC provider
name: Batch plan

on:
  pull_request:
    paths: ["batch/**"]

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: batch-plan-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          # HEAD is the pull request merged into its target, so HEAD^ is the target.
          fetch-depth: 2
          persist-credentials: false
      - name: Install ack-batch
        env:
          URL: ${{ vars.ACK_BATCH_URL }}
          SHA256: ${{ vars.ACK_BATCH_SHA256 }}
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output ack-batch.tar.gz "$URL"
          echo "$SHA256  ack-batch.tar.gz" | sha256sum --check
          mkdir ack-batch
          tar --extract --file ack-batch.tar.gz --strip-components 1 --directory ack-batch
          echo "$PWD/ack-batch" >>"$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.BATCH_PLAN_ROLE }}
          aws-region: eu-west-1
      - name: Plan
        run: |
          ack-batch plan -f batch --base-ref HEAD^ --namespace batch --cluster-name prod-eu --quiet \
            --output markdown --fail-on refused,replaces-instances,cancels-job,deletes,uncertain >"$RUNNER_TEMP/plan.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          # An older plan must not stay up as if it were this one.
          test -s "$RUNNER_TEMP/plan.md" || echo "No plan could be made. The job's log says why." >"$RUNNER_TEMP/plan.md"
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
