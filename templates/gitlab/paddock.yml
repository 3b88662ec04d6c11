# Paddock's jobs, for each line of .gitlab/paddock-folders. They are in the stage test.
# docs/how-to/use-gitlab.md in Paddock's package says which tokens, settings and schedule they need.
include:
  - local: .gitlab/paddock-setup.yml

# Checks the result of the merge, and says what it means. It runs what the branch brings, so it gets no token.
paddock-review:
  extends: .paddock
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  timeout: 15 minutes
  variables:
    # Only all of the history shows that a run was in git before, and would run again.
    GIT_DEPTH: '0'
  script:
    - |
      if [[ -n ${PADDOCK_PUSH_TOKEN:+set}${PADDOCK_KUBECONFIG:+set} ]]; then
        echo 'Merge requests can read PADDOCK_PUSH_TOKEN or PADDOCK_KUBECONFIG; replace them, and protect the variables' >&2
        exit 1
      fi
    # In a fork, origin is not the project that the merge request is for.
    - git fetch --quiet "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - base=$(git rev-parse FETCH_HEAD)
    - git checkout --quiet --force --detach "$base"
    - git -c user.name=Paddock -c user.email=paddock@invalid merge --no-ff --no-edit --no-stat "$CI_COMMIT_SHA"
    - !reference [.paddock-install, script]
    - paddock ci review --base "$base"
  artifacts:
    when: always
    paths: [paddock-review-$CI_COMMIT_SHA.md]

# Has a token that can comment, so it runs the default branch's Paddock. Forks have the artifact instead.
paddock-comment:
  extends: .paddock-with-token
  needs: [paddock-review]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
  allow_failure: true
  interruptible: true
  timeout: 10 minutes
  environment: { name: paddock-comment, action: access }
  variables:
    GIT_STRATEGY: none
    PADDOCK_TOKEN_NAME: PADDOCK_COMMENT_TOKEN
  script:
    - paddock ci comment "$job_folder/paddock-review-$CI_COMMIT_SHA.md"

# Saves the runs that are due, with their logs, as an artifact that the project's Developers can download.
paddock-archive:
  extends: .paddock
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  timeout: 20 minutes
  script:
    # To keep the archive elsewhere, remove this check, and move .paddock-retire/archive there at the end.
    - |
      if [[ $CI_PROJECT_VISIBILITY == public ]]; then
        echo 'The artifacts of a public project are no place for logs. Upload them to a store of your own.' >&2
        exit 1
      fi
    - !reference [.paddock-install, script]
    - paddock ci archive .paddock-retire
  artifacts:
    name: paddock-archive
    access: developer
    expire_in: 90 days
    paths: [.paddock-retire]

# Takes out of git only the runs that the uploaded artifact holds.
paddock-retire:
  extends: .paddock-with-token
  needs: [paddock-archive]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: paddock-retire
  timeout: 20 minutes
  variables:
    PADDOCK_TOKEN_NAME: PADDOCK_PUSH_TOKEN
  script:
    - paddock ci retire "$job_folder/.paddock-retire"

# Merges the waiting merge requests of paddock-submit.yml, as .gitlab/paddock-submitters allows. A merge request's own
# pipeline runs whatever its branch says, so a webhook starts this job on the default branch.
paddock-merge:
  extends: .paddock-with-token
  needs: []
  rules:
    - if: ($CI_PIPELINE_SOURCE == "trigger" || $CI_PIPELINE_SOURCE == "schedule") && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      exists: [.gitlab/paddock-submitters]
  resource_group: paddock-merge
  timeout: 30 minutes
  variables:
    GIT_STRATEGY: none
    PADDOCK_TOKEN_NAME: PADDOCK_PUSH_TOKEN
  script:
    - paddock ci merge
