#pragma once

#include "api/sqs/call.h"

// SQS's older protocol, forms in and XML out, as a translation to and from the JSON one.
namespace layover::api::sqs {

Result<json::object> from_form(const net::Fields& form);

net::Response xml_answer(std::string_view action, const Answer& answer,
                         std::string_view request_id);
net::Response xml_error(const Error& error, std::string_view request_id);

// The code by which this protocol knows an error. JSON clients are told it too.
std::string query_error_code(std::string_view name);

}  // namespace layover::api::sqs
