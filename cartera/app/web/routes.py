from fastapi import APIRouter

from cartera.app.web import sign_in

router = APIRouter()
router.include_router(sign_in.api)
router.include_router(sign_in.pages)
