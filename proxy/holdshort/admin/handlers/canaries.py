from holdshort.admin.call import SignedCall
from holdshort.admin.problems import ApiError
from holdshort.admin.views.canary_views import Planted


async def plant(call: SignedCall) -> Planted:
    if call.services.plant_canary is None:
        raise ApiError(409, "This process plants no canaries.")
    return Planted(id=await call.services.plant_canary(call.caller.person))
