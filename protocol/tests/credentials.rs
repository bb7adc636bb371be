//! Which files are withheld. No value here is a real secret.

use stillgreen_protocol::redact::is_credential;

/// `§` in the content stands for a value that looks random.
fn is_withheld(path: &str, content: &str) -> bool {
    let content = content.replace('§', "Q7LM2XV9RT4WZ8KB3NH6YC5JD1PF0GS4AE7UQ2MK");
    is_credential(path.as_bytes(), content.as_bytes())
}

#[test]
fn some_names_are_enough() {
    let names = ".netrc.old .pgpass .cargo/credentials.toml home/.aws/credentials~ \
        terraform.tfstate.backup store.p12";
    for name in names.split(' ') {
        assert!(is_withheld(name, "KEY=value"), "{name}");
    }
}

#[test]
fn a_private_dotenv_file_is_withheld_unless_all_of_it_is_harmless() {
    let names = ".env app/.env .env~ #.env# ..env.swp .env.swp .env.bak .env.2027-01-02 .env.~1~ \
        .env-local .env_prod .env.test.local production.env .dev.vars";
    let doubtful =
        ["KEY=horse", "DOOR_PIN=4071", "MAIL=k2j49x7q", "DB=ho!rse", "# was §", "horse", "A\0=\0"];
    let harmless = [
        "",
        "# Local settings\nAPP_URL=http://localhost:8000\nDEBUG=on\nTITLE=\"Our shop!\"",
        "PASSWORD_HASHER=argon2id\nACCESS_TOKEN_EXPIRE_MINUTES=30\nMAX_TOKENS=4096",
        "DB_PASSWORD=postgres\nSECRET_KEY=changethis\nSMTP_PASSWORD=\nAPI_KEY=${API_KEY}",
        "IMAGE_DIGEST=§\nACCENT='#1a2b3c'",
    ];
    for name in names.split(' ') {
        for content in doubtful {
            assert!(is_withheld(name, content), "{name}: {content}");
        }
        for content in harmless {
            assert!(!is_withheld(name, content), "{name}: {content}");
        }
    }
}

#[test]
fn settings_of_any_name_are_withheld_for_a_plain_secret() {
    for (path, content) in [
        ("app/signing.properties", "alias=upload\nstorePassword=§"),
        ("tunnel.conf", "[Interface]\nPrivateKey = §="),
        ("servers.json", concat!(r#"{"env": {"FORGE": "ghp"#, r#"_§"}}"#)),
        ("pip.conf", "[global]\nindex-url = https://me:§@host.invalid/simple"),
        ("NuGet.Config", r#"<add key="ClearTextPassword" value="§" />"#),
        ("bunfig.toml", "[install.scopes]\nshop = { token = \"§\" }"),
        ("local.settings.json", r#"{"Storage": "AccountName=a;AccountKey=§==;Suffix=b"}"#),
        (".Renviron", "MAPS_KEY=§"),
        ("setup.sh", "#!/bin/sh\n# Source this.\nexport REGION=north\nexport API_KEY=§\n"),
        ("pod.yaml", "env:\n- name: DB_PASSWORD\n  value: §"),
        ("db.yaml", "kind: Secret\nstringData:\n  password: horsebattery\n"),
        ("db.yaml", "kind: Secret\nmetadata:\n  name: db\ndata:\n  address: §\n"),
        ("export.csv", "site,user,password\nshop,me,§"),
        ("account.json", r#"{"username": "me", "key": "§"}"#),
        (".bundle/config", "BUNDLE_GEMS__HOST__INVALID: \"me:§\""),
        ("jar.txt", "#HttpOnly_host.invalid\tFALSE\t/\tTRUE\t0\tsid\t§\n"),
        ("signer.jwk", r#"{"kty": "OKP", "x": "§", "d": "§"}"#),
        ("signer.json", r#"{"keys": [{"d": "§", "kty": "EC"}]}"#),
        ("browser.env.json", r#"{"password": "§"}"#),
        (".vault-pass", "§\n"),
        (".env.test", "DB_PASSWORD_CI=horsebattery"),
    ] {
        assert!(is_withheld(path, content), "{path}: {content}");
    }
}

#[test]
fn settings_that_only_look_secret_are_not_withheld() {
    for (path, content) in [
        (".env.test", "PASSWORD_HASHER=argon2id\nAUTH_STRATEGY=database"),
        ("compose.yaml", "environment:\n  DB_PASSWORD: horse2024"),
        ("app.config", r#"<assemblyIdentity name="a" publicKeyToken="§" />"#),
        ("answer.json", r#"{"nextPageToken": "§", "password_hash": "§", "key": "§"}"#),
        ("users.yml", "password: $2b$12$§"),
        ("sealed.yaml", "kind: SealedSecret\nspec:\n  encryptedData:\n    password: §"),
        ("db.yaml", "kind: Secret\ndata:\n  password: {{ .Values.password }}\n"),
        ("tests/cipher.json", r#"{"secret": "§"}"#),
        ("signer.jwk", r#"{"kty": "OKP", "x": "§"}"#),
        ("jar.txt", "host.invalid\tFALSE\t/\tFALSE\t0\ttheme\tdark\n"),
        ("public_key.txt", "§"),
        ("REVISION", "§"),
    ] {
        assert!(!is_withheld(path, content), "{path}: {content}");
    }
}

#[test]
fn a_binary_key_is_told_from_a_public_one() {
    for (start, is_private) in [
        (&[2, 1, 0, 0x30, 5, 6, 3][..], true),
        (&[2, 1, 0, 2, 0x82], true),
        (&[2, 1, 1, 4, 32], true),
        (&[0x30, 5, 6, 3], false),
        (&[2, 0x82, 1, 1], false),
    ] {
        let body = [start, &[7; 32]].concat();
        let file = [&[0x30, body.len() as u8][..], &body].concat();
        assert_eq!(is_credential(b"a.der", &file), is_private, "{start:?}");
    }
}

#[test]
fn other_files_are_withheld_for_what_they_hold() {
    for (path, content) in [
        (".envrc", "use flake\nexport DEPLOY_TOKEN=§"),
        (".envrc~", "# export DEPLOY_TOKEN=§"),
        (".envrc.swp", "b0VIM\0\0"),
        (".env.test", "PORT=3000\nDB_PASSWORD=horse"),
        (".env.staging", "DATABASE_URL=postgres://app:horse@db/app"),
        ("api.env", "PAYMENTS=§"),
        (".env.example", concat!("GITHUB=ghp", "_§")),
        (".npmrc", "//registry.example/:_authToken=§"),
        (".yarnrc.yml", "npmAuthToken: §"),
        (".kube/config", "users:\n- user:\n    token: §"),
        ("cluster.yaml", "users:\n- user:\n    client-key-data: §"),
        ("cluster.yaml", "current-context: a\nusers:\n- user:\n    token: §"),
        ("registry.json", r#"{"auths": {"r": {"auth": "§"}}}"#),
        ("adc.json", r#"{"refresh_token": "1//§", "type": "authorized_user"}"#),
        ("profile", "[default]\naws_secret_access_key = §"),
        ("hosts.yml", "github.com:\n    oauth_token: §"),
        ("state.json", "{\n  \"version\": 4,\n  \"terraform_version\": \"1.9.0\""),
        ("prod.tfvars", "db_password = \"§\""),
        ("config/secrets.yml.bak", "production:\n  secret_key_base: §"),
        (".m2/settings.xml", "<server><password>§</password></server>"),
        ("secrets/database", "§\n"),
        ("keys.txt", concat!("# public key: age1\nAGE-SECRET", "-KEY-1§\n")),
        ("note", concat!("ghp", "_§\n")),
        ("id.ppk", concat!("PuTTY-User-Key-File-3: ssh-rsa\nPrivate", "-Lines: 1\n§\n")),
        ("account.json", concat!(r#"{"private_key": "-----BEGIN PRIVATE"#, r#" KEY-----\n§"}"#)),
    ] {
        assert!(is_withheld(path, content), "{path}: {content}");
    }
}

#[test]
fn ordinary_files_are_not_withheld() {
    let harmless = "PORT=3000\nAPI_KEY=dummy\nJWT_SECRET=not-a-real-secret\nAUTH_ENABLED=true\n\
        DATABASE_URL=postgres://postgres:postgres@localhost/app\nAUTH_URL=http://localhost:3000";
    for (path, content) in [
        (".env.test", harmless),
        ("docker/ci.env", harmless),
        (".envrc", "use flake\nexport TOKEN=$(pass show token)\nPATH_add bin"),
        (".flaskenv", "FLASK_APP=app"),
        ("versions.env", "TOOL_SHA256=§"),
        (".env.local.example", "API_TOKEN=ask-the-team"),
        (".env.sample", concat!("GITHUB=ghp", "_1234567890abcdefghijklmnopqrstuvwxyz")),
        ("src/app.env.ts", "export const token = '§'"),
        (".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}"),
        (".docker/config.json", r#"{"auths": {"r": {}}, "credsStore": "desktop"}"#),
        (".cargo/config.toml", "[build]\njobs = 2"),
        ("src/credentials.rs", "let password = \"§\";"),
        ("man/git-credential.1", "password=secr3t"),
        ("docs/aws.md", "aws_secret_access_key = §"),
        ("locales/de/auth.json", r#"{"password": "Passwort"}"#),
        ("design/tokens.json", r##"{"token": "color-primary", "value": "#1a2b3c"}"##),
        ("k8s/secret.yaml", "password: {{ .Values.password }}"),
        ("secrets.yaml", "password: ENC[AES256_GCM,data:§]"),
        ("src/pem.rs", "const OPENING: &str = \"-----BEGIN PRIVATE KEY-----\";"),
        ("id.pub", "ssh-ed25519 § me"),
    ] {
        assert!(!is_withheld(path, content), "{path}: {content}");
    }
}
