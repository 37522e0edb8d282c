#include "base/secrets.hpp"

#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/variables.hpp"

namespace harness {
namespace {

using namespace std::string_view_literals;
using Found = std::vector<std::string_view>;  // parts of a text

// A shorter secret is masked where it is named, but is not searched for, since any text may hold
// it.
constexpr std::size_t kLeastSearchedBytes = 4;
// Names such as `key` and `pass` are common for other things, whose values are short.
constexpr std::size_t kLeastTokenBytes = 6;
constexpr std::size_t kLeastRandomBytes = 20;

constexpr std::array kSureEndings{"password"sv,  "passwd"sv,     "passphrase"sv, "secret"sv,
                                  "apikey"sv,    "secretkey"sv,  "accesskey"sv,  "privatekey"sv,
                                  "authtoken"sv, "accesstoken"sv};
constexpr std::array kLastWords{
    "token"sv,         "key"sv, "pass"sv,      "pwd"sv,        "pw"sv,          "auth"sv,
    "authorization"sv, "pat"sv, "cookie"sv,    "credential"sv, "credentials"sv, "creds"sv,
    "secrets"sv,       "sig"sv, "signature"sv, "webhook"sv,    "jwt"sv,         "bearer"sv};
// PASSWORD_FILE and --token-type say where a secret is, or what it is like.
constexpr std::array kWordsAboutSecrets{"file"sv, "path"sv,   "dir"sv, "name"sv,
                                        "type"sv, "format"sv, "mode"sv};
constexpr std::array kTokenPrefixes{"hf_"sv,   "sk-"sv,    "sk_live_"sv,    "ghp_"sv,   "gho_"sv,
                                    "ghs_"sv,  "ghu_"sv,   "github_pat_"sv, "glpat-"sv, "xoxb-"sv,
                                    "xoxp-"sv, "nvapi-"sv, "pypi-"sv,       "AKIA"sv,   "ASIA"sv,
                                    "AIza"sv,  "eyJ"sv};

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
}

// "HF_TOKEN", "--api-key" and "apiKey" each have two words. Digits belong to none.
std::vector<std::string> lower_words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = 0;
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(last) == 0 || (std::islower(last) != 0 && std::isupper(letter) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

// One long word of letters and digits, as generated tokens are.
bool looks_random(std::string_view value) {
  return value.size() >= kLeastRandomBytes && !value.starts_with('/') &&
         std::ranges::all_of(value, boost::is_alnum() || boost::is_any_of("_-+/=")) &&
         std::ranges::count_if(value, boost::is_digit()) >= 2 &&
         std::ranges::any_of(value, boost::is_alpha());
}

// The value that `rest` begins with: a quoted text, or a word. `end` holds what else ends a word.
std::string_view value_at(std::string_view rest, std::string_view end = "") {
  for (const std::string_view scheme : {"Bearer "sv, "Basic "sv, "token "sv}) {
    if (boost::istarts_with(rest, scheme)) rest.remove_prefix(scheme.size());
  }
  if (rest.starts_with('"') || rest.starts_with('\''))
    return rest.substr(1, rest.find_first_of(std::string{rest[0], '\n'}, 1) - 1);
  return rest.substr(0, rest.find_first_of(std::string(" \t\r\n\"'").append(end)));
}

// The password of `user:password@host`, or a token that stands alone before the `@`.
std::string_view secret_of_url(std::string_view rest) {
  const std::string_view host = value_at(rest, "/");
  const std::size_t at = host.rfind('@');
  if (at == std::string_view::npos) return {};
  const std::string_view user = host.substr(0, at);
  if (user.contains(':')) return user.substr(user.find(':') + 1);
  return user.size() >= kLeastRandomBytes ? user : "";
}

// The secret that `name` is, or that it introduces at the start of `rest`. Empty if there is none.
std::string_view secret_at(std::string_view name, std::string_view rest, bool in_query) {
  const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (name.size() >= kLeastRandomBytes && std::ranges::any_of(kTokenPrefixes, begins) &&
      !name.substr(std::min(name.find_first_of("_-"), name.size() - 1) + 1, 12).contains('_') &&
      !std::ranges::all_of(name, boost::is_lower() || boost::is_punct())) {
    return name;
  }
  if (rest.starts_with("://")) return secret_of_url(rest.substr(3));
  if ((name == "-u" || name == "--user") && rest.starts_with(' ')) {
    const std::string_view user = value_at(rest.substr(1));
    return user.contains(':') ? user.substr(user.find(':') + 1) : "";
  }
  if (rest.starts_with("\":") || rest.starts_with("':")) rest.remove_prefix(1);
  const bool assigned = rest.starts_with('=') || (rest.starts_with(':') && !rest.starts_with("::"));
  const bool option = (name.starts_with('-') || name == "Bearer") && rest.starts_with(' ');
  if (!assigned && !option) return {};
  if (!is_secret(name, "any long value")) return {};
  rest.remove_prefix(std::min(rest.find_first_not_of(' ', 1), rest.size()));
  const std::string_view value = value_at(rest, in_query ? "&" : "");
  return is_secret(name, value) && !(option && value.starts_with("--")) ? value : "";
}

// The values that the text itself shows to be secret, in order.
Found secrets_in(std::string_view text) {
  Found found;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end =
        std::find_if_not(text.begin() + at, text.end(), is_name_letter) - text.begin();
    const bool in_query = at > 0 && (text[at - 1] == '?' || text[at - 1] == '&');
    const std::string_view secret =
        end == at ? "" : secret_at(text.substr(at, end - at), text.substr(end), in_query);
    // A reference to a variable shows nothing.
    if (secret.empty() || secret.starts_with("${") ||
        (secret.starts_with('$') &&
         std::ranges::all_of(secret.substr(1),
                             boost::is_upper() || boost::is_digit() || boost::is_any_of("_;")))) {
      at = std::max(end, at + 1);
    } else {
      at = found.emplace_back(secret).end() - text.begin();
    }
  }
  return found;
}

// Whether a word is the value of the option before it, which says that it is a secret.
bool is_secret_argument(const std::vector<std::string>& words, std::size_t index) {
  if (index == 0) return false;
  const std::string& option = words[index - 1];
  return option.starts_with('-') && std::ranges::all_of(option, is_name_letter) &&
         !words[index].starts_with("--") && is_secret(option, words[index]);
}

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
  const std::vector<std::string> words = lower_words_of(name);
  if (words.empty() || value.empty() || name == "PWD" || name == "OLDPWD") return false;
  const auto is_sure = [](const std::string& word) {
    return std::ranges::any_of(kSureEndings, [&](auto ending) { return word.ends_with(ending); });
  };
  if (is_sure(words.back())) return true;
  if (std::ranges::contains(kWordsAboutSecrets, words.back())) return false;
  const auto is_token = [](const std::string& word) {
    return word.ends_with("token") || word == "webhook";
  };
  if (std::ranges::any_of(words, is_token) && !std::ranges::all_of(value, boost::is_digit()))
    return value.size() >= kLeastSearchedBytes;
  return value.size() >= kLeastTokenBytes &&
         (std::ranges::any_of(words, is_sure) || std::ranges::contains(kLastWords, words.back()) ||
          boost::icontains(name, "access_key"));
}

Secrets::Secrets(const std::vector<std::string>& words, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    if (is_secret(name, value)) learn(value, "$" + name);
    for (const std::string_view part : secrets_in(value)) learn(part, kMasked);
  }
  for (const auto& [name, value] : variables) {
    if (looks_random(value)) learn(value, "$" + name);
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_secret_argument(words, i)) learn(words[i], kMasked);
    const std::string& word = words[i];
    const std::string text =
        i > 0 && (words[i - 1] == "-u" || words[i - 1] == "--user") ? "-u " + word : word;
    for (const std::string_view part : secrets_in(text)) learn(part, kMasked);
    // `--password=two words` is one word here, but not where a program prints it.
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string_view name = std::string_view(word).substr(0, equals);
    if (name.starts_with('-') && equals < word.size() &&
        std::ranges::all_of(name, is_name_letter) && is_secret(name, word.substr(equals + 1)))
      learn(word.substr(equals + 1), kMasked);
  }
}

// A secret may be printed a line at a time, or with its quotes and backslashes escaped. One that
// was found in a script may have taken a separator along. So its pieces are searched for as well.
void Secrets::learn(std::string_view value, std::string_view stand_in) {
  std::vector<std::string> parts;
  boost::split(parts, value, boost::is_any_of("\r\n'\"\\;,&|)"));
  parts.emplace_back(value);
  for (const std::string& part : parts) {
    if (part.size() >= kLeastSearchedBytes) stand_ins_.try_emplace(part, stand_in);
  }
}

std::string Secrets::masked(std::string_view text) const {
  // Every place is found before any is replaced, since secrets may overlap.
  struct Place {
    std::size_t start;
    std::size_t end;
    std::string_view stand_in;
  };
  std::vector<Place> places;
  for (const auto& [secret, stand_in] : stand_ins_) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string_view::npos; ++at)
      places.push_back({at, at + secret.size(), stand_in});
  }
  for (const std::string_view part : secrets_in(text)) {
    const auto start = static_cast<std::size_t>(part.data() - text.data());
    places.push_back({start, start + part.size(), kMasked});
  }
  std::ranges::stable_sort(places, {},
                           [](const Place& it) { return std::pair(it.start, ~it.end); });
  std::string clean;
  std::size_t done = 0;
  for (const Place& place : places) {
    if (place.start >= done) clean.append(text, done, place.start - done) += place.stand_in;
    done = std::max(done, place.end);
  }
  return clean.append(text, done);
}

std::vector<std::string> without_secrets(std::vector<std::string> words) {
  if (words.empty()) return words;
  const Secrets secrets(words, variables_of_process());
  // Backwards, so that each word is judged by the unmasked word before it.
  for (std::size_t i = words.size(); i-- > 0;) {
    std::string clean = secrets.masked(words[i]);
    words[i] =
        clean == words[i] && is_secret_argument(words, i) ? std::string(kMasked) : std::move(clean);
  }
  return words;
}

}  // namespace harness
