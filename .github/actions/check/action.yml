name: Check
description: Runs .ci/run on one of GitHub's Ubuntu runners.
runs:
  using: composite
  steps:
    - name: Let bubblewrap make namespaces
      shell: bash
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - name: Run every check
      shell: bash
      run: |
        "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
        PATH="$PATH:$RUNNER_TEMP/mamba/bin" .ci/run
