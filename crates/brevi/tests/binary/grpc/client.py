"""Calls each method through generated stubs, and prints what came of it. Takes an address and a key."""

import sys

import grpc
from urlshortener.v1 import url_shortener_pb2 as pb
from urlshortener.v1.url_shortener_pb2_grpc import UrlShortenerServiceStub

address, key = sys.argv[1:]
brevi = UrlShortenerServiceStub(grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]))
signed = {"metadata": [("authorization", f"Bearer {key}")], "timeout": 60}

new = pb.CreateShortUrlRequest(original_url="https://example.com/old", custom_slug="py", ttl_seconds=3600)
print("created", brevi.CreateShortUrl(new, **signed).slug)
try:
    brevi.CreateShortUrl(new, **signed)
except grpc.RpcError as error:
    print("refused", error.code().name)
brevi.UpdateShortUrl(pb.UpdateShortUrlRequest(slug="py", original_url="https://example.com/new"), **signed)

stream = brevi.StreamClicks(pb.StreamClicksRequest(), **signed)
next(stream)
print("visited", brevi.Redirect(pb.RedirectRequest(slug="py"), timeout=60).original_url)
print("streamed", next(click.slug for message in stream for click in message.clicks))
stream.cancel()

batch = pb.BatchCreateShortUrlsRequest(requests=[{"original_url": "https://example.com/more"}, new])
print("batched", *(result.WhichOneof("outcome") for result in brevi.BatchCreateShortUrls(batch, **signed).results))
print("listed", len(brevi.ListShortUrls(pb.ListShortUrlsRequest(), **signed).links))
counts = (brevi.GetUsageStats(pb.GetUsageStatsRequest(slug="py"), **signed).click_count for _ in range(10_000))
print("counted", next(filter(None, counts)))
brevi.DeleteShortUrl(pb.DeleteShortUrlRequest(slug="py"), **signed)
print("active", brevi.GetShortUrlInfo(pb.GetShortUrlInfoRequest(slug="py"), **signed).is_active)
