#include "backends/views/page.h"
#include "jit/c/calls.h"
#include "jit/c/tilewright.h"

namespace tw = tilewright;

using tw::c_api::Call;
using tw::c_api::Give;
using tw::c_api::Misuse;
using tw::c_api::WatchOf;

tilewright_error* tilewright_client_create(const tilewright_compiler* compiler,
                                           void (*warn)(const char* warning, void* user),
                                           void* user, tilewright_client** out) {
  return Call(__func__, {{compiler, "compiler"}, {out, "out"}}, [&] {
    const tw::Client client(compiler->compiler, [warn, user](const std::string& warning) {
      if (warn != nullptr) warn(warning.c_str(), user);
    });
    for (const std::string& warning : compiler->warnings) client.Tell(warning);
    *out = new tilewright_client{client};
    return absl::OkStatus();
  });
}

int tilewright_client_set_timing_only(const tilewright_client* client, int timing_only) {
  return client != nullptr && client->client.SetTimingOnly(timing_only != 0) ? 1 : 0;
}

tilewright_error* tilewright_client_record(const tilewright_client* client,
                                           const tilewright_recording* recording, int records) {
  return Call(__func__, {{client, "client"}, {recording, "recording"}}, [&] {
    client->client.Stop(recording->recording);
    if (records != 0) client->client.Start(recording->recording);
    return absl::OkStatus();
  });
}

void tilewright_client_free(tilewright_client* client) { delete client; }

tilewright_error* tilewright_recording_create(tilewright_recording** out) {
  return Call(__func__, {{out, "out"}}, [&] {
    *out = new tilewright_recording;
    return absl::OkStatus();
  });
}

tilewright_error* tilewright_recording_add(const tilewright_recording* recording,
                                           const tilewright_report* report) {
  return Call(__func__, {{recording, "recording"}, {report, "report"}}, [&] {
    recording->recording.Add(report->program, report->report);
    return absl::OkStatus();
  });
}

tilewright_error* tilewright_recording_print(const tilewright_recording* recording,
                                             const char* name, const char* format,
                                             const tilewright_cancellation* cancellation,
                                             tilewright_bytes** out) {
  const auto body = [&]() -> absl::Status {
    const tw::Recording& all = recording->recording;
    if (absl::string_view(format) == "json") return Give(tw::ReportToJson(all.Sum(name)), out);
    if (absl::string_view(format) != "html") return Misuse(format, "a report has no such format");
    ASSIGN_OR_RETURN(const tw::Report explained, all.Explain(name, WatchOf(cancellation)));
    return Give(tw::ReportToHtml(explained), out);
  };
  return Call(__func__,
              {{recording, "recording"}, {name, "name"}, {format, "format"}, {out, "out"}}, body);
}

void tilewright_recording_free(tilewright_recording* recording) { delete recording; }
