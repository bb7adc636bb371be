//! Which files are credentials. Calling one so wrongly makes a report `partial`, so a name decides
//! alone only where such a file has no other use.

use super::{
    dotenv::{self, Role},
    is_among, known,
    logins::{has_login_format, is_kubernetes_secret},
    private_key, settings, shapes, value_file,
    values::{has_random_word, is_placeholder, is_typed},
};

/// A larger file is data, and not the settings of a tool.
const LARGEST_SETTINGS: usize = 256 << 10;

const CREDENTIAL_NAMES: &str = ".netrc _netrc .pgpass .git-credentials .pypirc .vault-token \
    .htpasswd .dockercfg .my.cnf .mylogin.cnf .s3cfg .passwd-s3fs .erlang.cookie master.key";
const CREDENTIAL_PATHS: &str = ".aws/credentials .cargo/credentials .cargo/credentials.toml \
    .gem/credentials git/credentials gcloud/credentials.db gcloud/access_tokens.db";
const CREDENTIAL_EXTENSIONS: &str = "p12 pfx jks keystore kdbx keytab tfstate";

/// Settings with these words in their names are credentials once they hold a secret.
const LOGIN_WORDS: &str = "secret secrets credentials creds kubeconfig tfvars npmrc \
    yarnrc terraformrc boto rclone kaggle databrickscfg sentryclirc accesstokens keystore";
/// Settings in these folders are credentials once they hold a secret.
const LOGIN_FOLDERS: &str = ".aws .azure .bundle .cargo .composer .docker .gradle .kube .m2 .nuget \
    .oci .secrets .terraform.d secrets credentials gcloud gh glab-cli doctl";
/// These also name design tokens and the labels of forms, so there the secret must look random.
const FAINT_LOGIN_WORDS: &str = "token tokens password passwords auth login credential";
const SETTINGS_EXTENSIONS: &str = "json yaml yml toml ini cfg cnf conf config \
    properties xml txt csv tfvars key token secret \
    jsonc json5 jwk jwks hcl plist tsv rc local ovpn pubxml publishsettings";
/// The keys of translations and schemas are named like those of settings.
const DESCRIPTIVE_WORDS: &str = "example examples sample samples template templates schema schemas \
    locale locales i18n lang translations fixture fixtures testdata";

/// Whether a file is a credential, which a checkpoint must not copy. Source code that merely
/// speaks of tokens is not one, and neither is a template such as `.env.example`.
pub fn is_credential(path: &[u8], content: &[u8]) -> bool {
    let path = String::from_utf8_lossy(path).to_lowercase();
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let file = File { folder, name: &original_name(name), content };
    file.has_credential_name()
        || private_key::is_in(content)
        || private_key::is_der(content)
        || file.holds_login()
}

/// The name of the file that an editor's or a person's backup was made of.
fn original_name(mut name: &str) -> String {
    if let Some((swapped, "swp" | "swo" | "swn")) = name.rsplit_once('.') {
        // Vim hides its file, with a dot of its own if need be.
        name = swapped.strip_prefix('.').filter(|it| it.starts_with('.')).unwrap_or(swapped);
    }
    name = name.trim_matches(['#', '~']).trim_end_matches(" copy");
    while let Some((stem, ending)) = name.rsplit_once(['.', '-', '_'])
        && !stem.is_empty()
        && (is_among(ending, "bak backup bk old orig save saved copy tmp")
            || ending.trim_matches('~').bytes().all(|byte| byte.is_ascii_digit()))
    {
        name = stem;
    }
    name.into()
}

/// The folder and the name are in lower case.
struct File<'a> {
    folder: &'a str,
    name: &'a str,
    content: &'a [u8],
}

impl File<'_> {
    fn extension(&self) -> Option<&str> {
        Some(self.name.trim_start_matches('.').rsplit_once('.')?.1)
    }

    fn has_credential_name(&self) -> bool {
        let parent = self.folder.rsplit('/').next().unwrap_or_default();
        is_among(self.name, CREDENTIAL_NAMES)
            || is_among(
                &format!("{parent}/{}", self.name.trim_start_matches('.')),
                CREDENTIAL_PATHS,
            )
            || self.name.rsplit_once('.').is_some_and(|it| is_among(it.1, CREDENTIAL_EXTENSIONS))
    }

    fn holds_login(&self) -> bool {
        let content = &self.content[..self.content.len().min(LARGEST_SETTINGS)];
        match Role::of(self.name) {
            Some(Role::Template) => tokens(content).next().is_some(),
            // An editor's swap file is not made of lines.
            Some(_) if content.contains(&0) => true,
            Some(Role::Private)
                if self.content.len() > LARGEST_SETTINGS || dotenv::may_hold_secret(content) =>
            {
                true
            }
            Some(_) => {
                !dotenv::secrets(content).is_empty()
                    || tokens(content).next().is_some()
                    || self.has_secret_setting()
            }
            None if self.extension().is_some_and(|it| !is_among(it, SETTINGS_EXTENSIONS)) => {
                settings::only_set_variables(content)
                    && !self.is_descriptive()
                    && self.has_secret_setting()
            }
            None if is_bare_token(content) => true,
            None if self.is_descriptive() => false,
            None => {
                has_login_format(content)
                    || self.has_secret()
                    || self.is_one_secret()
                    || self.has_secret_setting()
            }
        }
    }

    fn is_one_secret(&self) -> bool {
        let parent = self.folder.rsplit('/').next().unwrap_or_default();
        value_file::is_value_file(parent, self.name)
            && value_file::secret(self.content).is_some_and(|value| has_random_word(&value, 12))
    }

    /// Whether it holds what can hardly be anything but a secret, whatever it is named.
    fn has_secret_setting(&self) -> bool {
        self.content.len() <= LARGEST_SETTINGS
            && !self.content.contains(&0)
            && (!self.content.starts_with(b"#!") || settings::only_set_variables(self.content))
            && !settings::are_for_show(self.folder, self.name)
            && settings::hold_secret(self.content)
    }

    fn is_descriptive(&self) -> bool {
        let mut words = self.folder.split('/').chain(self.name.split(['.', '-', '_']));
        words.any(|word| is_among(word, DESCRIPTIVE_WORDS))
    }

    /// Whether it is named or placed as a login is, and holds a secret.
    fn has_secret(&self) -> bool {
        let is_named = |list| self.name.split(['.', '-', '_']).any(|word| is_among(word, list));
        let is_login = is_named(LOGIN_WORDS)
            || is_kubernetes_secret(self.content)
            || self.folder.rsplit('/').take(3).any(|folder| is_among(folder, LOGIN_FOLDERS));
        if !(is_login || is_named(FAINT_LOGIN_WORDS))
            || self.content.len() > LARGEST_SETTINGS
            || self.content.starts_with(b"#!")
        {
            return false;
        }
        let text = String::from_utf8_lossy(self.content);
        let is_one_value = !text.trim().contains(char::is_whitespace) && !text.contains(['{', '<']);
        let mut values = known::secrets_within(&text);
        values.extend((is_one_value && has_random_word(&text, 12)).then(|| text.trim().into()));
        values.retain(|value| is_login || has_random_word(value, 8));
        // SOPS encrypts values and leaves their names.
        values.iter().any(|value| !is_placeholder(value) && !value.starts_with("ENC["))
    }
}

/// The tokens with an issuer's mark, less those that are examples.
fn tokens(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let found = shapes::find(content).into_iter().filter(|found| found.kind == "token");
    found.map(|found| &content[found.secret]).filter(|token| {
        let token = String::from_utf8_lossy(token);
        !is_typed(&token) && !is_placeholder(&token)
    })
}

/// Whether the file has nothing but comments and one word, which is a token. An age key is so.
fn is_bare_token(content: &[u8]) -> bool {
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let first = { lines }.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.is_some_and(|line| line.len() >= 20 && tokens(line).any(|token| token == line))
}
