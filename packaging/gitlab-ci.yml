# A GitLab job whose install reaches only the npm registry. devs-sandbox-ci(7) says what the runner must permit.
install:
  image: node:22-bookworm
  variables:
    DEVS_SANDBOX_TARBALL: ci/devs-sandbox.tar.gz # From packaging/build-tarball.
  before_script:
    - tools=$(mktemp -d)
    - tar -xzf "$DEVS_SANDBOX_TARBALL" -C "$tools" --strip-components 1
    - export PATH="$tools/bin:$PATH"
  script:
    - devs-sandbox run --fail-on-block --audit-log devs-sandbox-audit.jsonl -- npm ci
  artifacts:
    when: always
    paths:
      - devs-sandbox-audit.jsonl
