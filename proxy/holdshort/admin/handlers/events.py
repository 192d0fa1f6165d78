from aiohttp import web

from holdshort.admin.call import SignedCall


async def follow_events(call: SignedCall) -> web.StreamResponse:
    return await call.streams.serve(call.request, call.caller.person)
