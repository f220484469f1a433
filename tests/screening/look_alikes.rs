//! Harmless text is stored as typed.

use crate::{assert_no_failures, screen};

/// One case a line.
pub const LOOK_ALIKES: &str = r#"/api/users returns 500
GET /home/feed and POST /app/users/42/avatar
/users/42/settings, /app/settings, /static/js/main.js and /api/v1/openapi.yaml
config/settings.local, settings.local, .env.local, .claude/settings.local.json and CLAUDE.local.md
threading.local() and jdk.internal and com.acme.internal
task-queue-manager-service, sk-learn-compatible-estimator-base and disk-usage-monitoring-2024
the tokenizer drops the last token in src/token.rs
reverts 9fceb02d0ae598e95dc970b74767f19372d61af8
refresh token 9fceb02d0ae598e95dc970b74767f19372d61af8 fixed it
sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
https://github.com/rust-lang/rust/tree/master/src/tools and git@github.com:ada/tides.git
https://example.com/home/ada/file.txt and https://example.com:8443/@ada/posts
ssh://git@example.com:2222/tides.git and https://registry.example.com:443/pkg@1.2.3
localhost:3000, http://127.0.0.1:8080/health, 0.0.0.0, 8.8.8.8 and host.docker.internal
allow 10.0.0.0/8 since version 10.2.0.4
FOO=1 cargo test >/dev/null 2>&1
RUST_LOG=debug CI=1 TERM=dumb PATH=$PATH:bin cargo test -- --nocapture
PGPASSWORD=postgres psql -c 'select 1' && API_KEY=$API_KEY ./run.sh
/bin/sh -c 'cd src && ../build.sh' </dev/stdin
#!/usr/bin/env python3
run /compact, then /review or /project:fix
sed 's/foo/bar/g' and /^\d+\/\d+$/ and "\\d\\w+" and **/tmp/*.log
a long Windows path starts with \\?\
on 2027/01/02 or 1/2/2027 at 12:30:45, and/or ~5/day
<div></div> and a/b/c.rs and $HOME/.cache/tides
password: required
The password is incorrect, and the token is expired.
password hashing uses argon2id; the password is base64-encoded
The password is 8-character at least
Add a --password flag and a --token option
secret: true
password: String,
password = self.password
password=args.password)
let token = lexer.next_token();
DB_PASSWORD=
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=changeme
API_KEY=<your key>
API_KEY=your-api-key-here
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
PASSWORD_FILE=db.txt TOKEN_URL=https://example.com/oauth2 MAX_TOKENS=4096
"password": "Password", "autocomplete": "current-password"
postgres://user:password@localhost/db and postgres://app:${PASSWORD}@db/tides
Authorization: Bearer $TOKEN
Bearer authentication needs an Authorization header
--- PASS: TestParseHeight2 (0.00s)
npm_config_registry, hf_hub_download and re_compile_with_flags
starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----
order 123e4567-e89b-12d3-a456-426614174000 is missing
process 500 rows as PID 1
mysql -p tides && docker run -p 8080:80 tides
password = "Passwort ändern"
password = "パスワード"
"password": "Contraseña", "new_password": "contraseña", "old_password": "Hasło"
"password": "Пароль", "confirmPassword": "Подтверждение", "db_password": "пароль"
"password": "Mot de passe oublié ?", "show_password": "Göster", "reset_password": "Şifre"
"password": "密码", "forgot_password": "忘记密码了吗?", "wrong_password": "密码不正确!"
"password": "8文字以上で入力してください", "new_password": "长度为8-128个字符", "api_key": "请填入32位的字符串"
"password": "%s的登录口令", "confirm_password": "もう一度入力してください", "old_password": "비밀번호"
"password": "2024年以降、変更が必要です。", "new_password": "รหัสผ่านใหม่", "old_password": "كلمة المرور"
const FORGOT_PASSWORD = "パスワードをお忘れですか";
password: Пароль
password: 8文字以上が必要です
connect(password=значение, timeout=3)
DB_PASSWORD=ваш_пароль API_KEY=你的密钥填在这里 SMTP_PASSWORD=•••••••• MAIL_PASSWORD=なし
postgres://用户:你的密码@localhost/db and mysql -u root -p数据库密码
password = "$VAR", password = "${X}", password = "%s", password = "<password>"
password = "$password", password = "$dbPassword2", password = "$db_pass1", password = "$arg1"
PASSWORD=$PASS2 PASSWORD=$$DB_PASS PASSWORD=$1 PASSWORD=$env:DB_PASS PASSWORD=$md5Hash
PASSWORD=$_POST PASSWORD=$this->pass2 PASSWORD=$HOME/pw2 PASSWORD=$пароль PASSWORD=$A$B1
PASSWORD=%DB_PASS2% PASSWORD=@DB_PASS2@ PASSWORD=__PASS2__ PASSWORD=/secrets/db2
password = "{password1}", password = "<mot-de-passe-2>", password = "%(pass2)s"
password = "*required"
password: *db_password2
password: !secret db_password2
password: [u8; 32], secret: &bytes32, password = *password2;
curl -u $USER:$PASS https://example.com && mysql -p$DB_PASS2 && psql postgres://$user:$pass@db
tool --password -h127.0.0.1
Größe/Höhe → 潮汐/tmp/x 🌊"#;

#[test]
fn look_alikes_stay_as_typed() {
    let changed = LOOK_ALIKES.lines().filter_map(|text| {
        let screened = screen().text(text);
        if screened.text == text && screened.replaced.is_empty() {
            return None;
        }
        Some(format!("{text}\n  became {}", screened.text))
    });
    assert_no_failures(&changed.collect::<Vec<_>>());
}
