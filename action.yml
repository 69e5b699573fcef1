name: varstack
description: Puts the varstack command on the PATH, in the version that your service runs.

inputs:
  url:
    description: The service's address, which later steps get as VARSTACK_URL. By default the job's own VARSTACK_URL.
    default: ""
  whole:
    description: >-
      With true, install all of varstack from this action's own commit, for the commands that need the engine, such as
      `module push`, `check` and `sync`. That takes Python 3.11 or later.
    default: "false"

runs:
  using: composite
  steps:
    - name: Install varstack
      shell: bash
      env:
        GIVEN_URL: ${{ inputs.url }}
        WHOLE: ${{ inputs.whole }}
      run: |
        url=${GIVEN_URL:-${VARSTACK_URL:-}}
        if [[ ! $url =~ ^https?://[^[:space:]]+$ || ! $WHOLE =~ ^(true|false)$ ]]; then
          echo "::error title=varstack::Give the service's address as url or in VARSTACK_URL, and whole as true or false."
          exit 1
        fi
        folder=$(mktemp -d "$RUNNER_TEMP/varstack.XXXXXX")
        mkdir "$folder/bin"
        if [[ $WHOLE == true ]]; then
          python3 -m venv "$folder/venv"
          "$folder/venv/bin/pip" install --quiet --requirement "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
          ln -s "$folder/venv/bin/varstack" "$folder/bin/varstack"
        else
          for name in varstack.pyz varstack.pyz.sha256; do
            curl --silent --show-error --fail --retry 4 --retry-connrefused --max-time 60 \
              ${VARSTACK_CA_CERT:+--cacert "$VARSTACK_CA_CERT"} --output "$folder/$name" "${url%/}/client/$name"
          done
          # Not sha256sum, which macOS lacks.
          sum=$(python3 -Ic 'import hashlib, sys; print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())' <"$folder/varstack.pyz")
          if [[ "$sum  varstack.pyz" != "$(<"$folder/varstack.pyz.sha256")" ]]; then
            echo "::error title=varstack::varstack.pyz does not match its checksum. If the service is being upgraded, run the job again."
            exit 1
          fi
          install -m 755 "$folder/varstack.pyz" "$folder/bin/varstack"
        fi
        "$folder/bin/varstack" --version
        echo "$folder/bin" >>"$GITHUB_PATH"
        echo "VARSTACK_URL=$url" >>"$GITHUB_ENV"
