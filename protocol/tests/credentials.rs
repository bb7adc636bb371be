//! Which files are withheld. No value here is a real secret.

use stillgreen_protocol::redact::is_credential;

/// `§` in the content stands for a value that looks random.
fn is_withheld(path: &str, content: &str) -> bool {
    let content = content.replace('§', "Q7LM2XV9RT4WZ8KB3NH6YC5JD1PF0GS4AE7UQ2MK");
    is_credential(path.as_bytes(), content.as_bytes())
}

#[test]
fn some_names_are_enough() {
    let names = ".env app/.env .env~ #.env# ..env.swp .env.swp .env.bak .env.2027-01-02 .env.~1~ \
        .env-local .env_prod .env.test.local production.env .dev.vars .netrc.old .pgpass \
        .cargo/credentials.toml home/.aws/credentials~ terraform.tfstate.backup store.p12";
    for name in names.split(' ') {
        assert!(is_withheld(name, "KEY=value"), "{name}");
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
