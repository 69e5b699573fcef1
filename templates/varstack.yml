# For GitLab: include this file, and let a job extend `.varstack`. It then has the varstack command, in the
# version that the service at VARSTACK_URL runs, and signs in with its own OIDC token.
#
# The job's image needs Python 3.10 or later, curl and sha256sum. `module push`, `check` and `sync` need the whole of
# varstack: for those, set VARSTACK_SOURCE to git+https://HOST/PATH/varstack.git@COMMIT. That takes git and Python 3.11.
.varstack:
  id_tokens:
    VARSTACK_ID_TOKEN:
      aud: $VARSTACK_URL
  before_script:
    - |
      varstack_folder=$(mktemp -d)
      mkdir "$varstack_folder/bin"
      if [ -n "${VARSTACK_SOURCE:-}" ]; then
        python3 -m venv "$varstack_folder/venv"
        "$varstack_folder/venv/bin/pip" install --quiet "$VARSTACK_SOURCE"
        ln -s "$varstack_folder/venv/bin/varstack" "$varstack_folder/bin/varstack"
      else
        : "${VARSTACK_URL:?set it to the address of the service}"
        for varstack_file in varstack.pyz varstack.pyz.sha256; do
          curl --silent --show-error --fail --retry 4 --retry-connrefused --max-time 60 \
            ${VARSTACK_CA_CERT:+--cacert "$VARSTACK_CA_CERT"} \
            --output "$varstack_folder/$varstack_file" "${VARSTACK_URL%/}/client/$varstack_file" || exit 1
        done
        (cd "$varstack_folder" && sha256sum -c varstack.pyz.sha256) || exit 1
        install -m 755 "$varstack_folder/varstack.pyz" "$varstack_folder/bin/varstack"
      fi
      export PATH="$varstack_folder/bin:$PATH"
      varstack --version
