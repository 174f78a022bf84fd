"""Patches moto's S3 to keep the tags that are sent with CreateBucket."""

import xmltodict
from moto.s3.responses import S3Response

from moto_patch import wrap


def keep_tags_of_new_buckets():
    @wrap(S3Response)
    def _bucket_response_put(stock, s3, *args, **kwargs):
        reply = stock(s3, *args, **kwargs)
        if s3.body and not s3.parsed_url.query:
            settings = xmltodict.parse(s3.body, force_list=["Tag"]).get("CreateBucketConfiguration") or {}
            tags = (settings.get("Tags") or {}).get("Tag", [])
            if tags:
                s3.backend.put_bucket_tagging(s3.bucket_name, {tag["Key"]: tag["Value"] or "" for tag in tags})
        return reply
