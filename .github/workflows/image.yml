# Builds the image of the `azure` command, and starts it as the chart does. Nothing is pushed.
name: image

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --file deploy/Dockerfile --tag azure-cloud .
      - name: Start both commands with no network and a read-only file system
        run: |
          for command in controller node-manager; do
            docker run --rm --network=none --read-only --cap-drop=ALL azure-cloud "$command" --help
          done
      - name: Read a YAML config, which loads npm dependencies from the cache
        run: |
          echo "resourceGroup: example" |
            docker run --rm --interactive --network=none --read-only --cap-drop=ALL azure-cloud config -
