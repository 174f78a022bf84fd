"""Splits moto's list responses into pages of one item. botocore's models define which calls are paginated, and the
names of their pagination fields.
"""

import io
import json
import re
from functools import cache
from urllib.parse import parse_qsl, urlencode
from xml.etree import ElementTree

import botocore.session
from botocore.exceptions import DataNotFoundError
from werkzeug.wrappers import Request, Response

PREFIX = "lab-page-"
# A request that names its items gets them all at once.
NAMES_ITEMS = re.compile(r"^(?!Filter)\w*(Id|Name|Arn|Type|Version)s?(\.member)?\.1$")
session = botocore.session.get_session()


def first(value):
    return value[0] if isinstance(value, list) else value


@cache
def paging_of(service, operation):
    """Returns the field names of the request's token, the response's token, the list, and the truncation flag."""
    try:
        paginator = session.get_paginator_model(service).get_paginator(operation)
    except (DataNotFoundError, ValueError):
        return None
    members = session.get_service_model(service).operation_model(operation).output_shape.members
    names = [first(paginator.get(key)) for key in ("output_token", "result_key", "more_results")]
    return first(paginator["input_token"]), *(
        members[name].serialization.get("name", name) if name in members else None for name in names
    )


def page_json(data, index, token, key, more):
    reply = json.loads(data)
    items = reply.get(key) or []
    reply[key] = items[index : index + 1]
    if index + 1 < len(items):
        reply[token] = f"{PREFIX}{index + 1}"
        reply.update({more: True} if more else {})
    return json.dumps(reply)


def page_xml(data, index, token, key, more):
    root = ElementTree.fromstring(data)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    result = next((child for child in root if child.tag.endswith("Result")), root)
    items = result.find(key)
    if items is None:
        return data
    if index + 1 < len(items):
        for name, text in ((token, f"{PREFIX}{index + 1}"), (more, "true")):
            if name:
                found = result.find(name)
                (ElementTree.SubElement(result, name) if found is None else found).text = text
    items[:] = items[index : index + 1]
    return ElementTree.tostring(root)


def paged(application):
    """Wraps the WSGI application, to paginate its lists for requests that have the header X-Lab-Page."""

    def answer(environ, start_response):
        service = re.search(r"/([\w-]+)/aws4_request", environ.get("HTTP_AUTHORIZATION", ""))
        if "HTTP_X_LAB_PAGE" not in environ or not service or service[1] == "s3":
            return application(environ, start_response)
        target = environ.get("HTTP_X_AMZ_TARGET")
        body = Request(environ).get_data()
        given = json.loads(body or "{}") if target else dict(parse_qsl(body.decode(), keep_blank_values=True))
        name = {"elasticloadbalancing": "elb" if given.get("Version") == "2012-06-01" else "elbv2"}
        operation = target.rpartition(".")[2] if target else given.get("Action", "")
        paging = paging_of(name.get(service[1], service[1]), operation)
        is_paged = paging and all(paging[1:3]) and not any(map(NAMES_ITEMS.match, given))
        index = 0
        if is_paged and str(given.get(paging[0])).startswith(PREFIX):
            index = int(given.pop(paging[0]).removeprefix(PREFIX))
            body = (json.dumps(given) if target else urlencode(given)).encode()
        environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
        reply = Response.from_app(application, environ, buffered=True)
        if is_paged and reply.status_code == 200:
            reply.set_data((page_json if target else page_xml)(reply.get_data(), index, *paging[1:]))
            reply.headers.pop("x-amz-crc32", None)
        return reply(environ, start_response)

    return answer
