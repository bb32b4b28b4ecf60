# Publishes one package to JSR from its tag, such as azure-imds-v0.1.0. JSR trusts this workflow's OIDC token, so no
# secret is stored.
name: publish

on:
  push:
    tags: ["*-v[0-9]*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Check the tag, and publish its package
        run: |
          package=$(deno run --frozen --allow-read --allow-net=jsr.io scripts/check_tag.ts "$GITHUB_REF_NAME")
          cd "$package"
          deno publish
