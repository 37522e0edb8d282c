#include "base/secrets.hpp"

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::ElementsAre;

TEST(Secrets, TextThatNamesASecretLosesIt) {
  for (const auto& [text, clean] : {
           std::pair{"+ curl --token s3cr3t-value -v", "+ curl --token *** -v"},
           {"DB_PASSWORD=abc app", "DB_PASSWORD=*** app"},
           {"--password 'two words' x", "--password '***' x"},
           {R"({"apiKey": "abcdefgh", "n": 1})", R"({"apiKey": "***", "n": 1})"},
           {"Authorization: Bearer abcdef.ghi", "Authorization: Bearer ***"},
           {"postgres://me:p@ss@db/x", "postgres://me:***@db/x"},
           {"https://h/f?sig=abcdefgh&n=2", "https://h/f?sig=***&n=2"},
           {"use hf_AbCdEfGhIjKlMnOpQrStUv now", "use *** now"},
       }) {
    EXPECT_EQ(Secrets({}, {}).masked(text), clean);
  }
}

TEST(Secrets, LookAlikesStay) {
  for (const char* text :
       {"--max-tokens 4096000 --tokenizer llama-3-8b --key u32 --key-type uint64",
        "--pass 2 --token-file keys.txt --eos-token-id 128009",
        "thrust::sort_by_key::dispatch(keys)", "--token \"$HF_TOKEN\"", "https://host:8080/a@b",
        "hf_hub_download_with_retries", "tokens: 123456789", "--use-auth --verbose",
        "python -u x.py"}) {
    EXPECT_EQ(Secrets({}, {{"PWD", "/a@b"}, {"TOKENIZERS_PARALLELISM", "verbose"}}).masked(text),
              text);
  }
}

TEST(Secrets, AValueIsMaskedWhereverItIsPrinted) {
  const Secrets secrets(
      {"app", "--api-key", "from-argument", "--password=with space", "-u", "me:hunter2"},
      {{"HF_TOKEN", "from-variable"},
       {"SSH_KEY", "first line\nsecond line"},
       {"LOGIN", "Zq81mmPt02xxLw93KKd7aa"},
       {"DATABASE", "mysql://me:in-a-url@db"}});
  EXPECT_EQ(secrets.masked("from-argument,from-variable,second line,with space,hunter2"),
            "***,$HF_TOKEN,$SSH_KEY,***,***");
  EXPECT_EQ(secrets.masked("Zq81mmPt02xxLw93KKd7aa in-a-url"), "$LOGIN ***");
  EXPECT_THAT(without_secrets({"app", "--password", "7", "-n", "7"}),
              ElementsAre("app", "--password", "***", "-n", "7"));
}

TEST(Secrets, EscapesAndSeparatorsHideNone) {
  const Secrets secrets({"sh", "-c", "TOKEN=in-script; run"},
                        {{"PGPASSWORD", "left'right"}, {"TOKEN_FOR_CI", "brief"}});
  EXPECT_EQ(secrets.masked(R"(in-script 'left'\''right' brief)"),
            R"(*** '$PGPASSWORD'\''$PGPASSWORD' $TOKEN_FOR_CI)");
}

class SecretsInResults : public Program {};

TEST_F(SecretsInResults, NoFormatHoldsOneEvenWhereTheOutputIsCut) {
  write("app",
        "set -x; echo $MY_TOKEN $2; echo $MY_TOKEN | cut -c1-3; set +x\n"
        "printf %s $MY_TOKEN; head -c 990 /dev/zero | tr '\\0' . ; test $4 = $MY_TOKEN && exit 7");
  const std::string set = "export MY_TOKEN=variableHUSH0123456; ";
  const Ran ran = shell(set +
                        "harness record --device cpu --expect argumentHUSH -o out.json -- sh app "
                        "--api-key argumentHUSH -t $MY_TOKEN;"
                        "for f in text markdown html csv junit gbench; do harness report out.json "
                        "--format $f; done; cat out.json");
  EXPECT_THAT(ran.out, HasSubstr("status 7"));
  EXPECT_THAT(ran.out + ran.err, Not(testing::ContainsRegex("HUSH|0123456")));
  EXPECT_THAT(shell(set + read_result(dir_ / "out.json").cases.at(0).repeat).out,
              HasSubstr("status 7"));
}

TEST_F(SecretsInResults, AParameterThatIsOneIsRefused) {
  const Ran ran = shell("harness record --device cpu --set token=abcdefgh -- echo {token}");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err,
              testing::AllOf(HasSubstr("looks like a secret"), Not(HasSubstr("abcdefgh"))));
}

}  // namespace
}  // namespace harness::test
