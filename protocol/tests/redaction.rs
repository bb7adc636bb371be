//! What is removed from output, and what must stay readable. No value here is a real secret.

use std::time::Instant;

use stillgreen_protocol::redact::{Redactor, Secrets, summary};

const VALUE: &str = "q7Lm2xV9rT4w";

/// Letters and digits that look random.
fn noise(length: usize) -> String {
    "q7Lm2xV9rT4wZ8kB3nH6".chars().cycle().take(length).collect()
}

fn redact(text: &str) -> String {
    Secrets::default().redact(text)
}

fn knowing(name: &str, value: &str) -> Secrets {
    Secrets::of_environment([(name.as_bytes(), value.as_bytes())])
}

#[test]
fn a_value_in_a_telling_place_is_removed_and_nothing_else() {
    for form in [
        "password: §",
        "password = §",
        "  db_password := \"§\"",
        "DB_PASS=§ make",
        "STRIPE_KEY=§",
        "X-Api-Key: §",
        "PRIVATE-TOKEN: §",
        "Authorization: §",
        "Authorization: Basic §",
        "{'Authorization': 'Token §'}",
        "Cookie: sid=§",
        "Set-Cookie: sid=§; Path=/; HttpOnly",
        r#"{"clientSecret":"§","user":"me"}"#,
        r#"{\"password\":\"§\"}"#,
        r#"{\\\"token\\\": \\\"§\\\"}"#,
        r"one\npassword=§\ntwo",
        ":secret => '§'",
        "env['API_KEY'] = '§'",
        "Login { password: Some(\"§\"), tries: 3 }",
        "Client(token=§, retries=2)",
        "Using token § now",
        "the password is §",
        "('password', '§')",
        r#"{"name":"DB_PASSWORD","value":"§"}"#,
        r#"<add key="ApiKey" value="§" />"#,
        "next=%2F%3Ftoken%3D§",
        "<password>§</password>",
        "spring.datasource.password=§",
        "//registry.example/:_authToken=§",
        "Server=db;Pwd=§;Encrypt=true",
        "AccountName=a;AccountKey=§;Suffix=b",
        "GET /feed?access_token=§&page=2",
        "app:§@tcp(db:3306)/app",
        "tool --password § --verbose",
        "tool --api-key=§",
        "['tool', '--token', '§']",
        "tool -u me:§ https://example.invalid",
        "curl -sSu 'me:§' https://example.invalid",
        "mysql -u root -p§ app",
        "sshpass -p § ssh host",
        "docker login -u me -p § registry",
        "twine upload -u me -p § dist/a.whl",
        "mongosh -p § app",
        "sqlcmd -S db -P '§'",
        "dotnet nuget push a.nupkg -k §",
        "vault login -no-print §",
        "gh secret set DEPLOY --body §",
        "anytool -U me -h db -P §",
        "openssl rsa -passin pass:§",
        "mvn -Dsonar.login=§ verify",
        "- name: MAIL_PASSWORD\n  value: §\n- name: PORT\n  value: 25",
        "\"name\": \"API_TOKEN\",\r\n\"value\": \"§\"",
        "secret: >-\n  §\n\n  §\nport: 25",
        "api_key: str | None = '§'",
        "const PASSWORD: &str = \"§\";",
        "{ authorization: [ '§', '§' ] }",
        "password=SecretStr('§')",
        "get(url, auth=('me', '§'))",
        "jdbc:oracle:thin:me/§@db:1521",
        "a%3D1%26client_secret%3D§%26scope%3Dall",
        "│ api_key   │ § │",
        "| password | § |",
        "machine host login me password §",
        "CREATE USER me WITH PASSWORD '§';",
        "\x1b[36mtoken\x1b[0m=§",
        "password\x1b[2m: \x1b[0m\x1b[32m§\x1b[0m",
    ] {
        let shown = redact(&form.replace('§', VALUE));
        let marked = ["secret", "bearer", "cookie", "url-credential"]
            .map(|kind| form.replace('§', &format!("[REDACTED:{kind}]")));
        assert!(marked.contains(&shown), "{form} became {shown}");
        assert_eq!(redact(&shown), shown, "a second pass must change nothing");
    }
}

#[test]
fn a_password_may_be_a_word_or_hold_punctuation() {
    for form in [
        "password=horse",
        "PASSWORD=horse_secret_password",
        "password: 4k7(horse",
        "password: horsebattery",
        "PASSWORD='my horse is here'",
        "password=a;horse)!,horse",
        r#""password": "a\"horse""#,
        "tool --password horsebattery --verbose",
        "tool --password 'my horse'",
        r"tool --password 'my friend'\''s horse'",
        "amqp://me:4k7q2z/horse@host/queue",
        "curl -u me:horse host",
        "https://me:horse@host/",
        "token=qwrtzpsdfghorsejklxcvbn",
        "token=some-horse-battery",
        "Cookie: theme=dark; sid=horse",
    ] {
        assert!(!redact(form).contains("horse"), "{}", redact(form));
    }
}

#[test]
fn tokens_are_known_by_their_issuers_marks() {
    let hex = |length: usize| "3fa9".repeat(length / 4);
    for (mark, rest) in [
        ("ghp_", noise(36)),
        ("glpat-", noise(20)),
        ("npm_", noise(36)),
        ("hf_", noise(34)),
        ("cio", noise(32)),
        ("dckr_pat_", noise(27)),
        ("AKIA", noise(16).to_uppercase()),
        ("ya29.", noise(60)),
        ("dop_v1_", hex(64)),
        ("hvs.", noise(90)),
        ("AGE-SECRET-KEY-1", noise(58).to_uppercase()),
        ("sk-ant-api03-", noise(90)),
        ("sk_test_", noise(24)),
        ("whsec_", noise(32)),
        ("shpat_", hex(32)),
        ("xoxb-", noise(40)),
        ("SG.", format!("{}.{}", noise(22), noise(43))),
        ("https://hooks.slack.com/services/", format!("T01/B02/{}", noise(24))),
        ("https://discord.com/api/webhooks/", format!("1234/{}", noise(60))),
        ("https://store.invalid/blob?sv=1&sig=", noise(40)),
        ("Private-Lines: 1\n", format!("{}\nPrivate-MAC: {}", noise(48), hex(64))),
    ] {
        // A search colours what it matched.
        for (on, off) in [("", ""), ("\x1b[01;31m\x1b[K", "\x1b[m\x1b[K")] {
            let shown = redact(&format!("got {on}{mark}{off}{rest} back"));
            assert!(shown.ends_with("] back") && !shown.contains(&rest[..8]), "{shown}");
        }
    }
}

#[test]
fn a_failure_stays_readable() {
    for line in [
        "wanted Node(token=COMMA), found Node(token=COLON)",
        "token=Int32Literal token=RIGHT_CURLY_BRACKET token=string_literal token=NUMBER(42)",
        r#"{"token": "identifier", "next_token": "TokenKind.SEMICOLON", "token_count": 123456789}"#,
        "SyntaxError: unexpected token: interpolation",
        "connect(user=user, password=password, api_key=settings.API_KEY, secret=self.value)",
        "self.password = password",
        "private_key = Ed25519PrivateKey.generate()",
        "EXPECTED_TOKEN=COMMA, unexpected token Int32Literal, the password is incorrect",
        "auth: oauth2-login",
        "let password = read_password()?;",
        "password = os.environ['PASSWORD']",
        "struct Login { password: String, secret: Option<Vec<u8>>, api_key: &SecretString }",
        r#"{"password": "must have 8 characters", "secret": null}"#,
        "invalid password: too short",
        "password: required",
        "usage: tool --password PASSWORD --token <TOKEN> --password-stdin",
        "error: --password is required",
        "tool --token $TOKEN --password \"${PASSWORD}\" https://me:$PASSWORD@host",
        "--- PASS: TestDecode2Frames (0.01s)",
        "pass: 1204, fail: 0, passed=1204",
        "test auth::token::rejects_v2tokens ... ok",
        "src/auth/token.rs:120:5: cat: /etc/passwd: Permission denied",
        "key=user42profile cache_key=9f86d081884c7d65 PWD=/home/me/project2",
        "docker run -u 1000:1000 image; git push -u origin main; mysql -u root -p app",
        r#"assert {"password":found}=={"password":"x"}"#,
        r#"assert form == {"password": new_value2, "tries": 1}"#,
        "password: str = getpass('Your password'); secret = os.getenv('S3_SECRET_V2')",
        "- name: DB_PASSWORD\n  valueFrom:\n    key: db-password2",
        "password: |\n  The password of the account\nport: 8080a7b6",
        "│ password │ required │ cat token | sha256sum",
        "http://localhost:5173/a1b2c3d4/pkg@1.2.0 https://host:443/@scope/name",
        "docker run -u me -p 8080:80 mongo; docker run --name mongo -p 27017:27017 mongo",
        "sudo -u me mkdir -p /tmp/a1b2c3d4e5f6; ps -u me -p 1234567; vault login -method=oidc",
        "const AUTH_FLAG: u32 = 0x00000040; let secret: Vec<u8> = vec![0u8; 32];",
        "Bearer authentication failed",
        "token_url=https://oauth2.example.invalid/token",
        "commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b task-list.md",
    ] {
        assert_eq!(redact(line), line);
    }
}

#[test]
fn a_summary_keeps_the_stricter_rule() {
    assert_eq!(&*summary("found token=COMMA here"), "found [REDACTED:secret] here");
}

#[test]
fn a_long_piece_of_a_known_secret_is_removed() {
    let value = noise(20) + "Yc5Jd1Pf0Gs";
    let secrets = knowing("SERVICE_KEY", &value);
    assert_eq!(
        secrets.redact(&format!("'{}...{}' == 'dummy'", &value[..12], &value[18..])),
        "'[REDACTED:secret]...[REDACTED:secret]' == 'dummy'"
    );
    let coloured = format!("{}\x1b[1m{}\x1b[0m{}", &value[..9], &value[9..20], &value[20..]);
    assert_eq!(secrets.redact(&coloured), "[REDACTED:secret]");
}

#[test]
fn only_the_secret_part_of_a_variable_is_removed_elsewhere() {
    for (name, form) in [
        ("DATABASE_URL", "postgres://app:§@database.example.invalid/application"),
        ("SETTINGS", "Host=database.example.invalid;Password=§"),
        ("CHAT_WEBHOOK_URL", "https://database.example.invalid/application/§"),
    ] {
        let secrets = knowing(name, &form.replace('§', VALUE));
        assert_eq!(
            secrets.redact(&format!("{VALUE} at database.example.invalid/application")),
            "[REDACTED:secret] at database.example.invalid/application"
        );
    }
    assert_eq!(knowing("DB_PASSWORD", "postgres").redact("postgres is down"), "postgres is down");
}

#[test]
fn a_secret_made_of_words_leaves_the_names_of_tests() {
    for (name, value, line) in [
        ("JWT_SECRET", "test_registration_secret", "test test_registration ... FAILED"),
        ("JWT_SECRET", "test_registration", "FAILED tests/test_registration.py::test_new"),
        ("API_KEY", "acceptance-test-key-2", "FAIL acceptance-tests/cart.spec.ts"),
        ("API_KEY", "registration-service-horse", "FAIL src/registration-service.spec.ts"),
    ] {
        let secrets = knowing(name, value);
        assert_eq!(secrets.redact(line), line);
        assert_eq!(secrets.redact(&format!("got '{value}'")), "got '[REDACTED:secret]'");
    }
    let secrets = knowing("API_KEY", "registration-service-horse");
    assert_eq!(
        secrets.redact("'registration...' /registration-service-horse/"),
        "'[REDACTED:secret]...' /[REDACTED:secret]/"
    );
    assert_eq!(knowing("PASSWORD_HASHER", "argon2id").redact("no argon2id"), "no argon2id");
}

#[test]
fn a_name_counts_for_the_next_line_however_the_output_is_split() {
    let text = format!("- name: DB_PASSWORD\n  value: {VALUE}\ntoken: |\n  {VALUE}\nend\n");
    for size in [1, 5, 21] {
        let mut redactor = Redactor::new(Secrets::default());
        let shown: Vec<u8> =
            text.as_bytes().chunks(size).flat_map(|it| redactor.push(it)).collect();
        assert_eq!(shown, text.replace(VALUE, "[REDACTED:secret]").as_bytes());
    }
}

#[test]
fn a_file_of_one_value_is_a_secret_unless_it_is_plain() {
    let files = [&format!("{VALUE}\n"), "changeme", "identifier", "not1 2one3 4word5"];
    let secrets = Secrets::default().with_value_files(files.map(Vec::from));
    let plain = files[1..].join(" ");
    assert_eq!(secrets.redact(&format!("{VALUE} {plain}")), format!("[REDACTED:secret] {plain}"));
}

#[test]
fn a_dotenv_files_settings_stay_readable() {
    let file = format!("HOST=staging.internal\nAPI_KEY=dummy-value\nexport MAIL_PASS=\"{VALUE}\"");
    let secrets = Secrets::default().with_dotenv_files([file.into_bytes()]);
    assert_eq!(
        secrets.redact(&format!("staging.internal dummy-value {VALUE}")),
        "staging.internal dummy-value [REDACTED:secret]"
    );
}

#[test]
fn no_repetition_takes_more_than_linear_time() {
    let seconds = |unit: &str, length: usize| {
        let text = unit.repeat(length / unit.len());
        let start = Instant::now();
        let mut redactor = Redactor::new(knowing("TOKEN", "abababababababab"));
        text.as_bytes().chunks(256).for_each(|chunk| drop(redactor.push(chunk)));
        redactor.finish();
        start.elapsed().as_secs_f64()
    };
    let layouts = ["token=['", "token: |\n ", " -u a", "://a:b/", "password=%26", "twine -p a "];
    let names = ["token=", "password=[", "key", "password=\"", "sk-", "ab", "curl ", "\x1b[1"];
    for unit in names.into_iter().chain(layouts) {
        // Sixteen times the text would take 256 times as long, were the time quadratic.
        let (short, long) = (seconds(unit, 16 << 10), seconds(unit, 256 << 10));
        assert!(long < 1.0 + 120.0 * short, "{unit}: {short}s, then {long}s");
    }
}
