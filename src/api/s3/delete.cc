#include <charconv>
#include <pugixml.hpp>

#include "api/reporting.h"
#include "api/s3/call.h"
#include "api/s3/payload.h"
#include "base/task_group.h"
#include "base/text.h"
#include "digest/md5.h"

namespace layover::api::s3 {
namespace {

constexpr ErrorCode kMalformedXml{"MalformedXML", Fault::kInvalid};
constexpr size_t kMostKeys = 1000;
constexpr size_t kDeletedAtOnce = 100;

struct Deletion {
  store::Removal removal;
  Result<> outcome;
};

Task<> carry_out(store::ObjectStore& objects, Deletion* deletion) {
  deletion->outcome = co_await objects.remove(deletion->removal);
}

// The parser ends a text at a reference that comes to NUL, even by overflow. A key that is cut
// short names another object.
bool references_are_characters(std::string_view document) {
  constexpr uint32_t kLastCodePoint = 0x10FFFF;
  for (size_t at = document.find("&#"); at != std::string_view::npos; at = document.find("&#")) {
    document.remove_prefix(at + 2);
    const bool hex = document.starts_with('x');
    if (hex) document.remove_prefix(1);
    uint32_t code = 0;
    const auto parsed = std::from_chars(document.begin(), document.end(), code, hex ? 16 : 10);
    if (parsed.ec == std::errc::invalid_argument) continue;
    if (code == 0 || code > kLastCodePoint) return false;
  }
  return true;
}

// Comments and CDATA sections split a text into several nodes.
std::string whole_text(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node part : element.children()) text += part.value();
  return text;
}

Deletion parse_deletion(const Call& call, pugi::xml_node object) {
  Deletion deletion{
      {.name = {call.name.bucket, whole_text(object.child("Key"))}, .origin = call.origin()}};
  if (const auto etag = object.child("ETag"); !etag.empty()) {
    deletion.removal.precondition.etags = etag.child_value();
  }
  deletion.outcome = check_key(deletion.removal.name.key);
  if (const std::string_view version = object.child_value("VersionId");
      !version.empty() && version != "null") {
    deletion.outcome = fail(kNotImplemented, "a landing bucket has no versions");
  }
  return deletion;
}

}  // namespace

Async<net::Response> delete_object(Call& call) {
  store::Removal removal{.name = call.name, .origin = call.origin()};
  if (const auto etags = call.headers().find("if-match")) removal.precondition.etags = *etags;
  CO_TRY(co_await call.services.objects.remove(std::move(removal)));
  co_return net::Response{.status = 204};
}

Async<net::Response> delete_objects(Call& call) {
  if (const auto md5 = CO_TRY(stated_md5(call)); md5 && md5 != digest::md5(call.document)) {
    co_return md5_mismatch();
  }
  pugi::xml_document document;
  // A key can be all spaces.
  const bool parsed =
      references_are_characters(call.document) && is_xml_text(call.document) &&
      document.load_buffer(call.document.data(), call.document.size(),
                           pugi::parse_default | pugi::parse_ws_pcdata, pugi::encoding_utf8);
  std::vector<Deletion> deletions;
  for (const pugi::xml_node object : document.child("Delete").children("Object")) {
    deletions.push_back(parse_deletion(call, object));
  }
  if (!parsed || deletions.empty() || deletions.size() > kMostKeys) {
    co_return fail(kMalformedXml, "the body must be a Delete element with 1 to {} Objects",
                   kMostKeys);
  }

  const Executor executor = co_await asio::this_coro::executor;
  TaskGroup running;
  for (Deletion& deletion : deletions) {
    if (deletion.outcome) running.spawn(executor, carry_out(call.services.objects, &deletion));
    if (running.running() == kDeletedAtOnce) co_await running.join();
  }
  co_await running.join();

  const bool quiet = document.child("Delete").child("Quiet").text().as_bool();
  XmlWriter xml("DeleteResult", kXmlns);
  for (const auto& [removal, outcome] : deletions) {
    if (!outcome) {
      const Error error = for_client(outcome.error(), call.request_id);
      xml.open("Error")
          .add("Key", removal.name.key)
          .add("Code", error.code.name)
          .add("Message", error.message)
          .close();
    } else if (!quiet) {
      xml.open("Deleted").add("Key", removal.name.key).close();
    }
  }
  co_return xml.respond();
}

}  // namespace layover::api::s3
