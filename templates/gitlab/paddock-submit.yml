# A team includes this file in its own project. A job that extends .paddock-submit opens a merge request here that adds
# one run, which the job paddock-merge merges. It succeeds once the run is on the branch. The job sets these variables:
#
#   PADDOCK_REPOSITORY   the path of this project, such as acme/gitops
#   PADDOCK_RUN          CALLER/RUN, with an id that the caller has never used
#   PADDOCK_FILE         the run's file, in the team's project
#   PADDOCK_REF          the branch, tag or commit to check out; needed unless each checkout of the file has a ref
#   PADDOCK_ENV          optional: NAME=VALUE for every task, one a line; it is written to git
#   PADDOCK_CONFIG       optional: one of the config folders of .gitlab/paddock-folders
#
# The team's CI/CD variable PADDOCK_SUBMIT_TOKEN is of an account that is a Developer here. That account is the author.
include:
  - local: .gitlab/paddock-setup.yml

.paddock-submit:
  extends: .paddock-with-token
  timeout: 1 hour
  variables:
    PADDOCK_TOKEN_NAME: PADDOCK_SUBMIT_TOKEN
  script:
    - |
      paddock ci submit --repository "${PADDOCK_REPOSITORY:?}" --config "${PADDOCK_CONFIG:-config}" \
        --file "$job_folder/${PADDOCK_FILE:?}" --ref "${PADDOCK_REF:-}" --env "${PADDOCK_ENV:-}" -- "${PADDOCK_RUN:?}"
