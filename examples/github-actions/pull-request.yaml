# Checks and plans every pull request, and looks for drift every night.
# Copy it to .github/workflows/, and see docs/plan.md for the role.
name: Cluster

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

# Plans wait for each other: one that is cancelled may leave the state locked.
concurrency: cluster-plan-${{ github.event.number }}

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - run: npm ci
      - run: npx ekstack check --format github

  plan:
    needs: check
    # A fork gets no credentials.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # Fails when the plan replaces or destroys something, or strands a workload. Add --fail-on for risks.
      - run: npx ekstack plan --markdown > plan.md
      - name: Show the plan
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s plan.md ] || exit 0
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # Fails when something was changed outside the config and manifests.
      - run: npx ekstack plan --drift --markdown >> "$GITHUB_STEP_SUMMARY"
