#pragma once

#include <memory>

#include "aws/client.h"
#include "events/target.h"

// Targets on other machines. The clients outlive them.
namespace layover::events {

// An SQS queue, FIFO if its name says so.
std::unique_ptr<Target> sqs_target(aws::Client& client, const net::Url& queue);

// An SNS topic, FIFO if its name says so.
std::unique_ptr<Target> sns_target(aws::Client& client, net::Endpoint endpoint,
                                   std::string topic_arn);

// A Lambda function. Each invocation is awaited, since Lambda's own queue keeps no order.
std::unique_ptr<Target> lambda_target(aws::Client& client, net::Endpoint endpoint,
                                      std::string function);

// A POST of each event, signed with `secret` as the Standard Webhooks specification says.
std::unique_ptr<Target> webhook_target(net::HttpClient& http, net::Url url, std::string secret,
                                       const Clock& clock);

}  // namespace layover::events
