// The manual's lists, held against the program and the schema, and its links.
#include <nlohmann/json.hpp>

#include "compare/diff.hpp"
#include "manual/pages.hpp"

namespace harness::test {
namespace {

using Names = std::set<std::string>;

// From a heading of the reference to the next.
std::string section(const std::string& heading) {
  const std::string text = read_source("docs/reference.md");
  const std::size_t start = text.find("\n## " + heading + "\n");
  return text.substr(start, text.find("\n## ", start + 1) - start);
}

// One cell of each row of the tables in `text`, counted from 1.
std::string column_of(const std::string& text, std::size_t column) {
  std::string cells;
  for (const std::string& line : lines_of(text)) {
    const auto bars = static_cast<std::size_t>(std::ranges::count(line, '|'));
    if (!line.starts_with('|') || bars < column + 2) continue;
    std::istringstream row(line);
    std::string cell;
    for (std::size_t i = 0; i <= column; ++i) std::getline(row, cell, '|');
    cells += cell + '\n';
  }
  return cells;
}

class Reference : public Program {
 protected:
  Names commands() const {
    const std::string help = shell("harness --help").out;
    const std::size_t start = help.find("Subcommands:");
    return matches_in(help.substr(start, help.find("\n\n", start) - start), "^  ([a-z]+) ");
  }

  std::string help_of(const std::string& command) const {
    return shell("harness " + command + " --help").out;
  }
};

TEST_F(Reference, ListsTheCommandsAndOptionsThatHelpDoes) {
  EXPECT_EQ(matches_in(column_of(section("Commands"), 1), "`harness ([a-z]+)"), commands());
  Names options;
  for (const std::string& command : commands()) {
    options.merge(matches_in(help_of(command), "^  (-[-a-zA-Z]+)"));
    options.merge(matches_in(help_of(command), "^  -[a-zA-Z], ?(--[-a-z]+)"));
  }
  options.erase("-h");
  options.erase("--help");
  EXPECT_EQ(matches_in(column_of(section("Options"), 1), "`(-[-a-zA-Z]+)"), options);
}

TEST_F(Reference, GivesEachCommandsFormats) {
  for (const std::string& command : commands()) {
    Names taken;
    for (std::string list : matches_in(help_of(command), R"(--format TEXT:\{(.*)\})")) {
      std::ranges::replace(list, ',', '\n');
      taken = matches_in(list, "(.+)");
    }
    Names listed;
    for (const std::string& row : lines_of(section("Formats"))) {
      if (column_of(row, 2).contains('`' + command + '`'))
        listed.merge(matches_in(column_of(row, 1), "`([a-z]+)`"));
    }
    EXPECT_EQ(listed, taken) << command;
  }
}

TEST_F(Reference, ListsTheKeysThatTheSchemaDoes) {
  const auto schema = nlohmann::json::parse(read_source("schemas/config.schema.json"));
  Names keys;
  for (const auto& key : schema.at("properties").items()) keys.insert(key.key());
  keys.erase("build");
  for (const auto& key : schema.at("properties").at("build").at("properties").items())
    keys.insert("build." + key.key());
  EXPECT_EQ(matches_in(column_of(section("Options"), 2) + column_of(section("Config keys"), 1),
                       "`([$a-z_.]+)`"),
            keys);
}

TEST_F(Reference, NamesEveryModeStatusAndVerdict) {
  const auto expect_in = [](const char* page, const auto& names) {
    const Names quoted = matches_in(read_source(page), "`([a-z_]+)`");
    for (const auto& name : names) EXPECT_TRUE(quoted.contains(name)) << page << " lacks " << name;
  };
  expect_in("docs/reference.md", names_of(Mode{}));
  expect_in("docs/output.md", names_of(Status{}));
  expect_in("docs/comparing.md", names_of(Verdict{}));
}

Names anchors_in(const std::string& page) {
  Names anchors;
  for (std::string heading : matches_in(read_source(page), "^#+ (.*)")) {
    std::erase_if(heading, [](unsigned char letter) {
      return std::isalnum(letter) == 0 && !std::string_view(" -_").contains(letter);
    });
    for (char& letter : heading)
      letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
    anchors.insert(heading);
  }
  return anchors;
}

TEST(Links, LeadToFilesAndHeadingsAndTheReadmeHasEveryPage) {
  Names all = pages();
  for (const std::string& page : all) {
    if (page == "README.md") continue;
    EXPECT_THAT(read_source("README.md"), HasSubstr("](" + page + ") |"));
  }
  all.insert("CHANGELOG.md");
  for (const std::filesystem::path page : all) {
    for (const std::string& link : matches_in(read_source(page), R"(\]\(([^): ]+)\))")) {
      const std::size_t hash = link.find('#');
      const std::filesystem::path file =
          hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      const bool leads =
          exists(source_dir() / file) &&
          (hash == std::string::npos || anchors_in(file).contains(link.substr(hash + 1)));
      EXPECT_TRUE(leads) << page << ": " << link;
    }
  }
}

}  // namespace
}  // namespace harness::test
