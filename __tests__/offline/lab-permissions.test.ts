import { parseAwsCall } from "../../lab/aws/call";
import { requiredPermissions } from "../../lab/aws/iam/required-permissions";

test.each([
  ["monitoring", "POST /", "Action=DescribeAlarms", ["cloudwatch:DescribeAlarms"]],
  ["monitoring", "POST /service/Granite/operation/DescribeAlarms", "", ["cloudwatch:DescribeAlarms"]],
  ["elasticfilesystem", "GET /2015-02-01/file-systems", "", ["elasticfilesystem:Describe"]],
  ["route53", "GET /2013-04-01/hostedzone", "", ["route53:Get"]],
  [
    "ec2",
    "POST /",
    "Action=CreateVpcEndpoint&PrivateDnsEnabled=true",
    ["ec2:CreateVpcEndpoint", "route53:AssociateVPCWithHostedZone"],
  ],
])("a call to %s (%s %s) needs %j", async (service, line, body, actions) => {
  const [method, url] = line.split(" ");
  const headers = { authorization: `AWS4-HMAC-SHA256 Credential=KEY/20270101/us-east-1/${service}/aws4_request` };
  const permissions = await requiredPermissions(parseAwsCall({ headers, method, url }, Buffer.from(body)), undefined);
  expect(permissions.map(({ action }) => action)).toEqual(actions);
});
