"""Uses the YOURLS API as pyourls3, ShareX and signed scripts do, and prints what comes of it."""

import hashlib
import sys
import time

import pyourls3
import requests

address, key, timed_key = sys.argv[1:]
api = f"{address}/yourls-api.php"
client = pyourls3.Yourls(address, key=key)
made = client.shorten("https://example.com/a?b=1&c=2", keyword="guide", title="Café")
print(made["shorturl"], made["title"])
print(pyourls3.Yourls(address, user="anyone", passwd=key).expand(made["shorturl"]))
for refused in [
    lambda: client.shorten("https://example.com/a?b=1&c=2"),
    lambda: client.shorten("https://example.com/other", keyword="guide"),
    lambda: pyourls3.Yourls(address, key="wrong"),
]:
    try:
        refused()
    except Exception as error:
        print(type(error).__name__)
print(client.stats()["total_links"], client.url_stats("guide")["clicks"])

form = {"signature": key, "action": "shorturl", "url": "https://example.com/b", "keyword": "form", "format": "simple"}
print(requests.post(api, files={name: (None, value) for name, value in form.items()}).text)


def signed(name, pattern, token=timed_key, age=0):
    moment = int(time.time()) - age
    signature = hashlib.new(name, pattern.format(moment, token).encode()).hexdigest()
    return requests.get(api, params={"timestamp": moment, "signature": signature, "action": "version"}).status_code


good = [signed("md5", "{0}{1}"), signed("sha256", "{1}{0}"), signed("sha384", "{0}{1}"), signed("sha512", "{0}{1}", age=40000)]
print(good + [signed("md5", "{0}{1}", token=key), signed("md5", "{0}{1}", age=44000), signed("md5", "{0}{1}", age=-44000)])
