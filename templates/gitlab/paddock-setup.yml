# What Paddock's jobs share. For a runner with tags or an image of your own, change .paddock.
.paddock:
  image: node:22
  inherit:
    default: [tags]
  variables:
    NODE_USE_ENV_PROXY: '1'

.paddock-install:
  script:
    - |
      if ! grep -qs '"node_modules/cdk8s-paddock"' package-lock.json; then
        echo 'package-lock.json does not pin Paddock; npm install it in this repository, and commit that file' >&2
        exit 1
      fi
    # With scripts: from a git URL, Paddock is built as it is installed.
    - npm ci
    - export PATH="$PWD/node_modules/.bin:$PATH"

# Works in a clone of the default branch, with the token in the variable that PADDOCK_TOKEN_NAME names. The job's own
# token can neither comment nor open a merge request. The token is in no URL and no file.
.paddock-with-token:
  extends: .paddock
  before_script:
    - |
      export PADDOCK_TOKEN="${!PADDOCK_TOKEN_NAME:-}"
      if [[ -z $PADDOCK_TOKEN ]]; then
        echo "This job lacks the CI/CD variable $PADDOCK_TOKEN_NAME; see docs/how-to/use-gitlab.md in Paddock's package" >&2
        exit 1
      fi
    - job_folder=$PWD
    - cd "$(mktemp -d)"
    - |
      git clone --quiet --single-branch --config credential.helper= \
        --config 'credential.helper=!f() { printf "username=paddock\npassword=%s\n" "$PADDOCK_TOKEN"; }; f' \
        "$CI_SERVER_URL/${PADDOCK_REPOSITORY:-$CI_PROJECT_PATH}.git" .
    - !reference [.paddock-install, script]
