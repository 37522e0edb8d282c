// Prints schemas/result.schema.json.
#include <cstdio>

#include "base/json_schema.hpp"
#include "result/fields.hpp"

int main() try {
  using namespace harness;
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "harness result"}};
  schema.update(schema_of<Result>());
  schema["required"].insert(schema["required"].end(), {"schema_version", "cases"});
  schema["properties"]["schema_version"] = {{"const", kSchemaVersion}};
  schema["properties"]["cases"] = schema_of<std::vector<Case>>();
  return std::puts(dump(schema, 2).c_str()) < 0 ? 1 : 0;
} catch (...) {
  return 1;
}
